# .github/workflows/wheels.yml: builds wheels with cibuildwheel, then audits them all as one release.
name: Wheels
on: [push, pull_request]
permissions:
  contents: read

jobs:
  build:
    strategy:
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v4
      - run: pipx run cibuildwheel --output-dir dist
      - uses: actions/upload-artifact@v4
        with:
          name: dist-${{ matrix.os }}
          path: dist/

  audit:
    needs: build
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4 # for wheelgate.toml
      - uses: actions/download-artifact@v4
        with:
          pattern: dist-*
          merge-multiple: true
          path: dist/
      - uses: OWNER/wheelgate@REVISION
        with:
          paths: dist/
          args: --output html=wheelgate.html
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: wheelgate-report
          path: wheelgate.html
