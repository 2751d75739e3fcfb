name: Check submissions

on:
  pull_request:
    paths: ["submissions/**", "board/scores.json"]

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    steps:
      # The program and its settings come from the base branch. Only data comes from the pull request.
      - uses: actions/checkout@v4
        with:
          ref: ${{ github.event.pull_request.base.sha }}
          path: base
          persist-credentials: false
      - uses: actions/checkout@v4
        with:
          path: proposed
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: pip install ./base
      - run: |
          rm -rf base/submissions
          mv proposed/submissions base/submissions
          mv proposed/board/scores.json base/board/scores.json
          leaderboard check --config base/leaderboard.toml
