name: Proposal

# A run of this workflow dates a push to a pull request, and starts "Check submissions". The request itself
# could change this file, so nothing is decided here.
on:
  pull_request:
    branches: [main]

permissions: {}

jobs:
  received:
    runs-on: ubuntu-latest
    timeout-minutes: 2
    steps:
      - run: echo 'The verdict will appear on the pull request as the status "leaderboard".'
