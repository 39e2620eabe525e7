# The cross compiler for Windows.
channels:
  - conda-forge
dependencies:
  - gxx_win-64=15.2
