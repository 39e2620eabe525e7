# shellcheck shell=bash
# Sourced by the scripts: installs the pinned conda environments and names their folders.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
cache=${WHEELGATE_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/wheelgate}
[[ $cache == /* ]] || cache=$PWD/$cache
export WHEELGATE_CACHE=$cache

# run_python SCRIPT ARGUMENT...: runs a script of this folder.
run_python() {
  command -v python3 >/dev/null || { echo "error: the scripts need python3, version 3.9 or later" >&2 && return 1; }
  python3 -B "$root/scripts/lib/$1" "${@:2}"
}

# environment NAME FILE: prints the prefix that holds FILE's dependencies. See environment.py.
environment() { run_python environment.py "$@"; }

build_environment() { environment build "$root/environment.yml"; }
test_environment() { environment test "$root/tests/environment.yml"; }
packaging_environment() { environment packaging "$root/packaging/environment.yml"; }
