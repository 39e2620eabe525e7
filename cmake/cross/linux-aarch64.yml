# The cross compiler for Linux on aarch64.
channels:
  - conda-forge
dependencies:
  - gxx_linux-aarch64=15.2
  - sysroot_linux-aarch64=2.28
