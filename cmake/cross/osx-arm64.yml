# The cross compiler for macOS. zig brings Clang, libc++ and the system's headers.
channels:
  - conda-forge
dependencies:
  - zig=0.15.2
