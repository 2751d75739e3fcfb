name: Check submissions

# This event runs the workflow as main has it, so a pull request can't switch its own check off. The pull
# request is only read, as data. Never give this workflow the secret gold, and never run anything from it.
on:
  workflow_run:
    workflows: [Proposal]
    types: [completed]

permissions:
  actions: read
  contents: read
  pull-requests: read
  statuses: write

jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    env:
      COMMIT: ${{ github.event.workflow_run.head_sha }}
      GITHUB_TOKEN: ${{ github.token }}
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
        run: leaderboard accept --github
      - name: Merge the pull request into a copy
        run: |
          git config user.name 'github-actions[bot]'
          git config user.email 'github-actions[bot]@users.noreply.github.com'
          git add --all
          git commit --quiet --allow-empty --message 'Update the register'
          git fetch --quiet origin "$COMMIT"
          git worktree add --quiet --detach "$RUNNER_TEMP/proposed"
          git -C "$RUNNER_TEMP/proposed" merge --no-edit "$COMMIT"
      - name: Check the copy against main
        working-directory: ${{ runner.temp }}/proposed
        run: leaderboard check --base "$GITHUB_WORKSPACE" --github "$COMMIT"
      - name: Show the verdict on the pull request
        if: always()
        env:
          STATE: ${{ job.status == 'success' && 'success' || 'failure' }}
        run: |
          log="$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/actions/runs/$GITHUB_RUN_ID"
          jq --null-input --arg log "$log" '{context: "leaderboard", state: env.STATE, target_url: $log}' |
            curl --fail --silent --show-error --header "Authorization: Bearer $GITHUB_TOKEN" --data @- \
              --output /dev/null "$GITHUB_API_URL/repos/$GITHUB_REPOSITORY/statuses/$COMMIT"
