# shellcheck shell=bash
# Sourced by the scripts: installs the pinned conda environments and names their folders.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
cache=${WHEELGATE_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/wheelgate}
[[ $cache == /* ]] || cache=$PWD/$cache
export WHEELGATE_CACHE=$cache

# create_prefix PREFIX SPEC...
create_prefix() {
  local prefix=$1 client
  shift
  for client in micromamba mamba conda; do
    if command -v "$client" >/dev/null; then
      "$client" create --quiet --yes --prefix "$prefix" --override-channels --channel conda-forge "$@"
      return
    fi
  done
  if ! python3 -c 'import sys; sys.exit(sys.version_info < (3, 10))' 2>/dev/null; then
    echo "Installing the dependencies takes micromamba, mamba, conda, or Python 3.10 or later with pip." >&2
    return 1
  fi
  echo "No micromamba, mamba or conda on PATH: using py-rattler, through pip." >&2
  python3 -B "$root/scripts/lib/create_prefix.py" "$prefix" "$@"
}

# environment NAME FILE: prints the prefix that holds FILE's dependencies, installing them first if need be.
# The folder is named after the pins, so checkouts share it and a changed pin starts afresh. Links are resolved.
environment() {
  local specs prefix
  if [ "$(uname -sm)" != "Linux x86_64" ]; then
    echo "The pinned toolchain is for Linux on x86-64. Elsewhere, use plain CMake: see docs/development.md." >&2
    return 1
  fi
  mapfile -t specs < <(sed -n '/^dependencies:/,$s/^  - \([^ ]*\).*/\1/p' "$2")
  prefix=$(realpath -m "$cache/$1-$(echo "${specs[*]}" | sha256sum | cut -c1-12)")
  mkdir -p "$cache"
  (
    flock 9
    [ -e "$prefix/.complete" ] && exit
    echo "Installing the $1 environment into $prefix" >&2
    rm -rf "$prefix"
    create_prefix "$prefix" "${specs[@]}" >&2 && touch "$prefix/.complete"
  ) 9>"$prefix.lock" || return
  echo "$prefix"
}

build_environment() { environment build "$root/environment.yml"; }
test_environment() { environment test "$root/tests/environment.yml"; }
packaging_environment() { environment packaging "$root/packaging/environment.yml"; }
