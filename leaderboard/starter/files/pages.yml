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
      # This also fetches the public gold and the runs given by address, which the explorer needs.
      - run: leaderboard check
      - run: leaderboard build -o "$RUNNER_TEMP/site" --repository "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY"
      - run: tar --directory "$RUNNER_TEMP/site" --create --file "$RUNNER_TEMP/artifact.tar" .
      - uses: actions/upload-artifact@v6
        with:
          name: github-pages
          path: ${{ runner.temp }}/artifact.tar
          retention-days: 1
      - id: deployment
        uses: actions/deploy-pages@v5
      # This comes last and may fail, because a protected main refuses it. The next run computes both again.
      - name: Commit the scores and the register
        run: |
          git diff --quiet && exit 0
          git -c user.name='github-actions[bot]' -c user.email='github-actions[bot]@users.noreply.github.com' \
            commit --quiet --all --message 'Record new entries and scores'
          git push || echo '::notice::The site is up to date, but main did not take the scores and the register.'
