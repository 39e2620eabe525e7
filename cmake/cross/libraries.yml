# The libraries of ../../environment.yml that cross builds take from conda-forge, for the other host.
channels:
  - conda-forge
dependencies:
  - bzip2=1.0
  - libarchive=3.8
  - libcurl=8
  - openssl=3.6
  - zlib=1.3
  - zstd=1.5
