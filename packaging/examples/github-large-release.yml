# For a release too large for one runner: each job audits its own wheels, and the last judges their snapshots.
name: Large release
on: workflow_dispatch
permissions:
  contents: read

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        name: [cp312-manylinux_x86_64, cp313-manylinux_x86_64, cp314-manylinux_x86_64]
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - run: pipx run cibuildwheel --only "$NAME" --output-dir dist
        env:
          NAME: ${{ matrix.name }}
      - uses: OWNER/wheelgate@REVISION
        with:
          paths: dist/
          args: --snapshot ${{ matrix.name }}.snapshot
      - uses: actions/upload-artifact@v4
        with:
          name: snapshot-${{ matrix.name }}
          path: ${{ matrix.name }}.snapshot
          if-no-files-found: error

  release:
    needs: build
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4 # the same wheelgate.toml as above
      - uses: actions/download-artifact@v4
        with:
          pattern: snapshot-*
          merge-multiple: true
          path: snapshots/
      - uses: OWNER/wheelgate@REVISION
        with:
          paths: snapshots/
