# What building wheelgate takes. scripts/build installs it.
channels:
  - conda-forge
dependencies:
  - gxx_linux-64=15.3
  - sysroot_linux-64=2.17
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
  - llvmdev=22.1 # only its demanglers are linked
  - nlohmann_json=3.12
  - openssl=3.6
  - re2=2025.11.05
  - tomlplusplus=3.3
  - zlib=1.3
  - zstd=1.5
