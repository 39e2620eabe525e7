# Builds wheelgate's own wheels. wheelgate repairs and audits each, and then judges them all as one release.
# The packages stay artifacts of the run: nothing is published.
name: Release
on:
  push:
    tags: ["v*"]
  workflow_dispatch:
permissions:
  contents: read
defaults:
  run:
    shell: bash

jobs:
  wheel:
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, windows-2025]
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - name: Build, repair and audit
        run: python scripts/package wheel
      - name: Install and test, without the build's libraries
        run: |
          rm -rf build ~/.cache/wheelgate
          python -m pip install --no-index dist/*.whl
          python tests/install/try_installed.py
      - uses: actions/upload-artifact@v4
        with:
          name: dist-${{ matrix.runner }}
          path: dist/
          if-no-files-found: error

  musllinux:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - run: docker run --rm --volume "$PWD:/src" --workdir /src alpine:3.23 packaging/alpine.sh
      - uses: actions/upload-artifact@v4
        with:
          name: dist-musllinux
          path: dist/
          if-no-files-found: error

  suite:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - run: scripts/test
      - run: scripts/test tests/install

  release:
    needs: [wheel, musllinux, suite]
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - uses: actions/download-artifact@v4
        with:
          pattern: dist-*
          merge-multiple: true
          path: dist/
      - run: python -m pip install --no-index --find-links dist wheelgate
      - uses: ./
        with:
          executable: wheelgate
          args: --config packaging/wheelgate.toml
      - name: Make and audit the sdist, which bundles no library
        run: wheelgate check "$(python scripts/package sdist)"
      - uses: actions/upload-artifact@v4
        with:
          name: release
          path: dist/
