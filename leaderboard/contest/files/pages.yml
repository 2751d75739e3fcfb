name: Deploy the leaderboard

on:
  push:
    branches: [main]
  workflow_dispatch:
  schedule: # so that a reveal needs no push; remove it when the contest is over
    - cron: "7 * * * *"

concurrency: pages

jobs:
  deploy:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    permissions:
      actions: read
      contents: write
      id-token: write
      pages: write
      pull-requests: read
    env:
      GIT_AUTHOR_NAME: github-actions[bot]
      GIT_AUTHOR_EMAIL: github-actions[bot]@users.noreply.github.com
      GIT_COMMITTER_NAME: github-actions[bot]
      GIT_COMMITTER_EMAIL: github-actions[bot]@users.noreply.github.com
    environment:
      name: github-pages
      url: ${{ steps.deployment.outputs.page_url }}
    steps:
      - uses: actions/checkout@v6
        with:
          ref: main
          fetch-depth: 0
      - name: Get the secret gold, if there is any
        if: vars.GOLD_REPOSITORY != ''
        uses: actions/checkout@v6
        with:
          repository: ${{ vars.GOLD_REPOSITORY }}
          token: ${{ secrets.GOLD_TOKEN }}
          path: secret
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: pip install REQUIREMENT
      - name: Bring the register up to date
        env:
          GITHUB_TOKEN: ${{ github.token }}
        run: leaderboard accept --github
      - name: Keep the times of entry, which GitHub would forget
        run: git push --quiet origin 'refs/notes/*:refs/notes/*'
      # This also fetches the public gold and the runs given by address, which the explorer needs.
      - run: leaderboard check
      - run: leaderboard build -o "$RUNNER_TEMP/site" --repository "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY"
      - run: tar --directory "$RUNNER_TEMP/site" --create --file "$RUNNER_TEMP/artifact.tar" .
      - id: upload
        uses: actions/upload-artifact@v6
        with:
          name: github-pages
          path: ${{ runner.temp }}/artifact.tar
          retention-days: 1
      - id: deployment
        uses: actions/deploy-pages@v5
      # Pages may ignore a second deployment of one commit, and a reveal is one. It then gets a new commit.
      - name: Make sure that Pages serves the new standings
        env:
          ARTIFACT: ${{ steps.upload.outputs.artifact-id }}
          GITHUB_TOKEN: ${{ github.token }}
          SITE: ${{ steps.deployment.outputs.page_url }}
        run: |
          ask() { curl --fail --silent --show-error --location --max-time 30 "$@"; }
          served() {
            for _ in $(seq "$1"); do
              ask "${SITE%/}/standings.json?$RANDOM" | cmp --silent - "$RUNNER_TEMP/site/standings.json" && return
              sleep 10
            done
            return 1
          }
          served 3 && exit 0
          commit=$(git commit-tree -p HEAD -m "Deploy run $GITHUB_RUN_ID" 'HEAD^{tree}')
          git push --quiet --force origin "$commit:refs/heads/deployed"
          ask --header "Authorization: Bearer $ACTIONS_ID_TOKEN_REQUEST_TOKEN" "$ACTIONS_ID_TOKEN_REQUEST_URL" |
            jq --arg commit "$commit" \
              '{artifact_id: (env.ARTIFACT | tonumber), pages_build_version: $commit, oidc_token: .value}' |
            ask --header "Authorization: Bearer $GITHUB_TOKEN" --data @- --output /dev/null \
              "$GITHUB_API_URL/repos/$GITHUB_REPOSITORY/pages/deployments" && served 30 && exit 0
          echo '::error::Pages still serves the old standings. Push any commit to main to deploy the new ones.'
          exit 1
      # This follows the deployment and may fail, because a protected main refuses it. The next run computes both again.
      - name: Commit the scores and the register
        run: |
          git diff --quiet && exit 0
          git commit --quiet --all --message 'Record new entries and scores'
          git push || echo '::notice::The site is up to date, but main did not take the scores and the register.'
      # GitHub disables a public repository's schedule after 60 idle days, and a reveal would then not happen.
      - name: Keep the schedule alive until the reveal
        run: |
          [ "$GITHUB_EVENT_NAME" = schedule ] || exit 0
          jq --exit-status 'all(.boards[]; .revealed)' "$RUNNER_TEMP/site/standings.json" && exit 0
          [ -n "$(git log -1 --since='45 days ago' origin/main)" ] && exit 0
          git commit --quiet --allow-empty --message 'Keep the schedule alive until the reveal'
          git push && exit 0
          echo '::error::GitHub will soon disable the schedule that reveals the scores. Push any commit to main.'
          exit 1
