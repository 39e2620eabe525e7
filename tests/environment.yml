# What the tests and linters take on top of ../environment.yml. scripts/test installs it.
channels:
  - conda-forge
dependencies:
  - clang=22.1
  - clangxx=22.1
  - clang-format=22.1
  - clang-tools=22.1
  - lld=22.1
  - llvm-tools=22.1
  - python=3.12
  - cmarkgfm=2024.11
  - jsonschema=4.26
  - conda=26.7
  - cuda-cuobjdump=13.0
  - mypy=1.20
  - nginx=1.31
  - packaging=26.3
  - pip=26.2
  - pytest=9.1
  - ruff=0.16
  - shellcheck=0.11
  - uv=0.12
  - zstandard=0.25
