# shellcheck shell=bash
# Sourced by the scripts: installs the pinned conda environments and names their folders.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
cache=${WHEELGATE_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/wheelgate}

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
  echo "No micromamba, mamba or conda on PATH: using py-rattler, through pip." >&2
  python3 -m pip install --quiet --upgrade --only-binary :all: --target "$cache/rattler" 'py-rattler==0.26.*' &&
    PYTHONPATH="$cache/rattler" python3 "$root/scripts/lib/create_prefix.py" "$prefix" "$@"
}

# environment NAME FILE: prints the prefix that holds FILE's dependencies, installing them first if need be.
# The folder is named after the pins, so checkouts share it and a changed pin starts afresh.
environment() {
  local specs prefix
  mapfile -t specs < <(sed -n '/^dependencies:/,$s/^  - \([^ ]*\).*/\1/p' "$2")
  prefix="$cache/$1-$(echo "${specs[*]}" | sha256sum | cut -c1-12)"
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
