# The Python for aarch64, and its C library, that the tests run under qemu. scripts/test installs them where there is one.
channels:
  - conda-forge
dependencies:
  - python=3.12
  - sysroot_linux-aarch64=2.28
