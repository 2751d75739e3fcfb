name: Check submissions

# This event runs the workflow as main has it, so a pull request can't switch its own check off. The pull
# request is only read, as data. Never give this workflow the secret gold, and never run anything from it.
on:
  pull_request_target:
    branches: [main]

permissions:
  actions: read
  contents: read
  pull-requests: read

jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v6
        with:
          ref: main
          fetch-depth: 0
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: pip install REQUIREMENT
      - name: Bring the register up to date
        env:
          GITHUB_TOKEN: ${{ github.token }}
        run: leaderboard accept --github
      - name: Merge the pull request into a copy
        env:
          NUMBER: ${{ github.event.pull_request.number }}
          COMMIT: ${{ github.event.pull_request.head.sha }}
        run: |
          git config user.name 'github-actions[bot]'
          git config user.email 'github-actions[bot]@users.noreply.github.com'
          git add --all
          git commit --quiet --allow-empty --message 'Update the register'
          git fetch --quiet origin "pull/$NUMBER/head"
          git worktree add --quiet --detach "$RUNNER_TEMP/proposed"
          git -C "$RUNNER_TEMP/proposed" merge --no-edit "$COMMIT"
      - name: Check the copy against main
        working-directory: ${{ runner.temp }}/proposed
        env:
          AUTHOR: ${{ github.event.pull_request.user.login }}
          PROPOSED_AT: ${{ github.event.pull_request.updated_at }}
        run: leaderboard check --base "$GITHUB_WORKSPACE" --author "$AUTHOR" --now "$PROPOSED_AT"
