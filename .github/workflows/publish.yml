# Publishes the version that a tag such as v0.1.0 names. Started by hand, it only builds and checks.
# The repository needs an environment named pypi, which PyPI trusts to publish cordon-ci.
name: Publish

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0 # go install needs the history
          persist-credentials: false
      - name: The tag is the version
        if: github.ref_type == 'tag'
        run: test "$GITHUB_REF_NAME" = "v$(cat cmd/cordon/VERSION)"
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
          cache: false
      - uses: mamba-org/setup-micromamba@v2
      - run: make test
      - run: make dist
      - run: PATH="$PWD/.tools/path:$PATH" ci/package/check
      - uses: actions/upload-artifact@v7
        with:
          name: dist
          path: dist
          if-no-files-found: error

  release:
    needs: build
    if: github.event_name == 'push'
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          name: dist
          path: dist
      - env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: gh release create "$GITHUB_REF_NAME" --verify-tag --notes "CHANGELOG.md says what changed." dist/*

  pypi:
    needs: release
    runs-on: ubuntu-24.04
    environment: pypi
    permissions:
      id-token: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          name: dist
          path: all
      - run: mkdir dist && mv all/*.whl dist
      - uses: pypa/gh-action-pypi-publish@release/v1
