name: Deploy the leaderboard

on:
  push:
    branches: [main]
  workflow_dispatch:

concurrency: pages

jobs:
  build:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v4
        with:
          ref: main
      - name: Get the secret gold, if there is any
        if: vars.GOLD_REPOSITORY != ''
        uses: actions/checkout@v4
        with:
          repository: ${{ vars.GOLD_REPOSITORY }}
          token: ${{ secrets.GOLD_TOKEN }}
          path: secret
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: pip install .
      # This also fetches the public gold and the runs given by address, which the explorer needs.
      - run: leaderboard check
      - run: leaderboard build -o site
      - name: Commit new scores
        run: |
          git add board/scores.json
          git diff --cached --quiet && exit 0
          git -c user.name='github-actions[bot]' -c user.email='github-actions[bot]@users.noreply.github.com' \
            commit -m 'Record new scores'
          git push
      - uses: actions/upload-pages-artifact@v3
        with:
          path: site

  deploy:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deployment.outputs.page_url }}
    steps:
      - id: deployment
        uses: actions/deploy-pages@v4
