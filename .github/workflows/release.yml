# A tag of "v" and the version that scripts/version prints becomes a GitHub release, from which the public registries read.
# The secrets GPG_PRIVATE_KEY and GPG_PASSPHRASE hold the RSA key that the registry knows.
name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  test:
    uses: ./.github/workflows/test.yml

  release:
    needs: test
    runs-on: ubuntu-latest
    timeout-minutes: 30
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      # GoReleaser names the files after the tag, and the program takes its version from the source.
      - name: Require the tag to match the version
        run: test "$GITHUB_REF_NAME" = "v$(scripts/version)"
      - uses: actions/setup-go@v5
        with:
          # go.mod names the oldest patch, which lacks the later security fixes.
          go-version: "1.26"
          check-latest: true
      - uses: mamba-org/setup-micromamba@v2
      - id: key
        uses: crazy-max/ghaction-import-gpg@v6
        with:
          gpg_private_key: ${{ secrets.GPG_PRIVATE_KEY }}
          passphrase: ${{ secrets.GPG_PASSPHRASE }}
      - run: scripts/with goreleaser=2.11.2 -- goreleaser release --clean
        env:
          GITHUB_TOKEN: ${{ github.token }}
          GPG_FINGERPRINT: ${{ steps.key.outputs.fingerprint }}
