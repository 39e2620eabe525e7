# The Python for Windows that the tests run under Wine. scripts/test installs it where there is a `wine`.
channels:
  - conda-forge
dependencies:
  - python=3.12
