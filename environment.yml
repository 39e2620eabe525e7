# What building wheelgate takes. scripts/build and pip install it, through scripts/lib/environment.py.
# A pin with a selector in its comment is only for those hosts.
channels:
  - conda-forge
dependencies:
  - gxx_linux-64=15.3 # [linux-64]
  - sysroot_linux-64=2.17 # [linux-64]
  - gxx_linux-aarch64=15 # [linux-aarch64]
  - sysroot_linux-aarch64=2.17 # [linux-aarch64]
  - clangxx_osx-arm64=22.1 # [osx-arm64]
  - clang=22.1 # [win]
  - lld=22.1 # [win]
  - llvm-tools=22.1 # [win]
  - liblzma-devel=5.8 # [win]
  - cmake=4.4
  - ninja=1.13
  - ccache=4.14
  - bzip2=1.0
  - cli11=2.7
  - doctest=2.5
  - fmt=12.1
  - isa-l=2.32
  - libarchive=3.8
  - libcapstone=5.0
  - libcurl=8.23
  - liblief=0.17
  - llvmdev=22.1 # only its demanglers are kept
  - nlohmann_json=3.12
  - openssl=3.6
  - re2=2025.11.05
  - tomlplusplus=3.3
  - zlib=1.3
  - zstd=1.5
