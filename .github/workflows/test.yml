name: Test

on:
  pull_request:
  push:
    branches: [main]
  workflow_call:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 40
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
      - run: .ci/run
