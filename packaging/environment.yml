# What packaging takes on top of ../environment.yml, and what tests/install checks the packages with.
channels:
  - conda-forge
dependencies:
  - python=3.12
  - patchelf=0.19
  - rattler-build=0.63
  - actionlint=1.7
  - fish=4.6
  - zsh=5.9
