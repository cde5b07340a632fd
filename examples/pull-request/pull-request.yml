# Copy to .github/workflows/, and set SUITE and the name of your main branch.
name: Acceptance

on:
  pull_request:
  push:
    branches: [main] # each of these runs becomes the baseline

permissions:
  contents: read

concurrency:
  group: preflight-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

env:
  SUITE: examples/nightly
  PREFLIGHT: github.com/preflight/preflight/cmd/preflight@main # pin a commit

jobs:
  preflight:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false # the agent's code runs here
      - uses: actions/setup-go@v6
        with:
          go-version: "1.26"
          cache: false
      - run: go install "$PREFLIGHT"
      - name: Fetch the main branch's run
        # That of the commit which the pull request is based on, or else the latest. A miss is no error.
        if: github.event_name == 'pull_request'
        uses: actions/cache/restore@v4
        with:
          path: ${{ runner.temp }}/baseline
          key: baseline-${{ env.SUITE }}-${{ github.event.pull_request.base.sha }}-
          restore-keys: baseline-${{ env.SUITE }}-
      - name: Run the suite
        run: |
          set -- --approvals scripted --out "$RUNNER_TEMP/run"
          if [ -f "$RUNNER_TEMP/baseline/run.json" ]; then
            set -- "$@" --baseline "$RUNNER_TEMP/baseline"
          fi
          preflight run "$SUITE" "$@"
      - name: Write the summary
        id: summary
        if: ${{ !cancelled() }}
        run: |
          if [ ! -f "$RUNNER_TEMP/run/report.md" ]; then
            echo "Preflight wrote no report. See the job's log." >> "$GITHUB_STEP_SUMMARY"
            exit 1
          fi
          cat "$RUNNER_TEMP/run/report.md" >> "$GITHUB_STEP_SUMMARY"
          if [ "$GITHUB_EVENT_NAME" = pull_request ] && [ ! -f "$RUNNER_TEMP/baseline/run.json" ]; then
            printf '\nThere is no run of the main branch to compare with.\n' >> "$GITHUB_STEP_SUMMARY"
          fi
      - name: Keep the report and its evidence
        if: ${{ !cancelled() && steps.summary.outcome == 'success' }}
        uses: actions/upload-artifact@v4
        with:
          name: run-${{ github.run_attempt }}
          path: ${{ runner.temp }}/run
          include-hidden-files: true
      - name: Make this run the baseline
        # A failed one too, so that a pull request is not blamed for what main broke.
        id: baseline
        if: ${{ !cancelled() && steps.summary.outcome == 'success' && github.event_name == 'push' }}
        run: mv "$RUNNER_TEMP/run" "$RUNNER_TEMP/baseline"
      - if: ${{ !cancelled() && steps.baseline.outcome == 'success' }}
        uses: actions/cache/save@v4
        with:
          path: ${{ runner.temp }}/baseline
          key: baseline-${{ env.SUITE }}-${{ github.sha }}-${{ github.run_id }}-${{ github.run_attempt }}
