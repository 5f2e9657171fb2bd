# The runs that are too long for every change, and the check for vulnerabilities, whose answer changes without a commit.
name: Scheduled

on:
  schedule:
    - cron: "17 3 * * 1"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  make:
    name: ${{ matrix.target }}
    runs-on: ubuntu-latest
    timeout-minutes: 240
    strategy:
      fail-fast: false
      matrix:
        target: [test-matrix, test-walks, test-switchover, test-race, vulncheck]
    steps:
      - uses: actions/checkout@v4
        with:
          # The compatibility tests build the earlier releases from the history.
          fetch-depth: 0
      - uses: actions/setup-go@v5
        with:
          # go.mod names the oldest patch, which lacks the later security fixes.
          go-version: "1.26"
          check-latest: true
      - uses: mamba-org/setup-micromamba@v2
      - run: make ${{ matrix.target }}
      - if: failure() && matrix.target == 'test-walks'
        uses: actions/upload-artifact@v4
        with:
          name: walk-logs
          path: .cache/walk/*.log
          include-hidden-files: true
