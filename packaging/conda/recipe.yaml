# scripts/package conda builds and tests this. The library versions follow ../../environment.yml.
context:
  version: 0.1.0

package:
  name: wheelgate
  version: ${{ version }}

source:
  path: ../..

build:
  skip: not linux
  script:
    - cmake ${CMAKE_ARGS} -S . -B conda-build -G Ninja -DWHEELGATE_TESTS=OFF -DWHEELGATE_SHARED_LIBARCHIVE=ON
    - cmake --build conda-build --parallel "${CPU_COUNT}"
    - cmake --install conda-build --prefix "${PREFIX}" --strip

requirements:
  build:
    - ${{ compiler('cxx') }}
    - ${{ stdlib('c') }}
    - cmake >=3.25
    - ninja
  host:
    - bzip2 1.0.*
    - cli11 2.7.*
    - fmt 12.1.*
    - isa-l 2.32.*
    - libarchive 3.8.*
    - libcapstone 5.0.*
    - libcurl 8.23.*
    - liblief 0.17.*
    - llvmdev 22.1.*
    - nlohmann_json 3.12.*
    - openssl 3.6.*
    - re2 2025.11.05.*
    - tomlplusplus 3.3.*
    - zlib 1.3.*
    - zstd 1.5.*
  ignore_run_exports:
    # Only their headers and static libraries are used.
    from_package: [llvmdev, tomlplusplus]

tests:
  - package_contents:
      bin: [wheelgate]
      files: [libexec/wheelgate/wheelgate-lief.so, share/bash-completion/completions/wheelgate]
  - script:
      - test "$(wheelgate --version)" = "wheelgate ${PKG_VERSION}"
      - wheelgate rules test --builtin
      - wheelgate check "${PREFIX}/bin/wheelgate"

about:
  summary: Audits wheels, conda packages and archives, without running anything in them
