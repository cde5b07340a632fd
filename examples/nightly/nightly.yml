# Copy to .github/workflows/, set SUITE, and add the secret SLACK_BOT_TOKEN.
name: Nightly acceptance

on:
  schedule:
    - cron: "17 2 * * *" # UTC; GitHub delays jobs that are due on the hour
  workflow_dispatch:

permissions:
  contents: read

concurrency: preflight-nightly

env:
  SUITE: examples/nightly
  PREFLIGHT: github.com/preflight/preflight/cmd/preflight@main # pin a commit

jobs:
  shard:
    runs-on: ubuntu-latest
    timeout-minutes: 120
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-go@v6
        with:
          go-version: "1.26"
      - run: go install "$PREFLIGHT"
      - name: Run one shard
        # The merge decides whether the night passed.
        continue-on-error: true
        env:
          SHARD: ${{ matrix.shard }}
          SHARDS: ${{ strategy.job-total }}
        run: preflight run "$SUITE" --shard "$SHARD/$SHARDS" --approvals scripted --out "$RUNNER_TEMP/shard"
      - uses: actions/upload-artifact@v4
        with:
          name: shard-${{ matrix.shard }}
          path: ${{ runner.temp }}/shard
          include-hidden-files: true

  merge:
    needs: shard
    # Also after a lost shard, which Slack must hear of.
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    steps:
      - uses: actions/setup-go@v6
        with:
          go-version: "1.26"
          cache: false
      - run: go install "$PREFLIGHT"
      - uses: actions/download-artifact@v4
        with:
          pattern: shard-*
          path: shards
      - name: Fetch the last whole run, which the digest compares with
        uses: actions/cache/restore@v4
        with:
          path: runs/last
          key: preflight-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: preflight-
      - name: Judge the whole
        env:
          SLACK_BOT_TOKEN: ${{ secrets.SLACK_BOT_TOKEN }}
          # Named here too, since a suite that is broken leaves no shard to read it from.
          CHANNEL: C0123456789
        run: preflight merge shards/* --out runs/tonight --notify --notify-channel "$CHANNEL"
      - name: Keep the report
        id: keep
        if: ${{ !cancelled() && hashFiles('runs/tonight/report.md') != '' }}
        run: |
          cat runs/tonight/report.md >> "$GITHUB_STEP_SUMMARY"
          rm -rf runs/last
          mv runs/tonight runs/last
      - if: ${{ !cancelled() && steps.keep.outcome == 'success' }}
        uses: actions/cache/save@v4
        with:
          path: runs/last
          key: preflight-${{ github.run_id }}-${{ github.run_attempt }}
      - if: ${{ !cancelled() && steps.keep.outcome == 'success' }}
        uses: actions/upload-artifact@v4
        with:
          name: run
          path: runs/last
