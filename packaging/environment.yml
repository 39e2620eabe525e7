# What builds the conda package, and what tests/install checks the packages with.
channels:
  - conda-forge
dependencies:
  - rattler-build=0.63
  - actionlint=1.7
  - fish=4.6
  - zsh=5.9
