#!/bin/sh
# Builds, audits and tests the musllinux wheel in dist/. Run it as root in an Alpine 3.23 container, from the checkout.
# Alpine has no LIEF, so the program is built without it. The package names are model-labelled.
set -eu
apk add --no-cache cmake g++ samurai python3 spdx-licenses-text \
  bzip2-dev capstone-dev cli11-dev curl-dev fmt-dev isa-l-dev libarchive-dev llvm21-dev llvm21-static \
  nlohmann-json openssl-dev re2-dev tomlplusplus-dev zlib-dev zstd-dev
python3 -m venv /tmp/venv
wheel=$(CMAKE_PREFIX_PATH=/usr/lib/llvm21 /tmp/venv/bin/python scripts/package wheel)
/tmp/venv/bin/pip install --no-index "$wheel"
/tmp/venv/bin/python tests/install/try_installed.py
