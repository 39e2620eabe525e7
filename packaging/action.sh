#!/usr/bin/env bash
# action.sh identify|build|audit: the steps of ../action.yml.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
home=$RUNNER_TEMP/wheelgate

refuse() { echo "::error::$1" && exit 2; }

# Names the cached program after its sources, since a branch or tag may move.
step_identify() {
  [ "$(uname -sm)" = "Linux x86_64" ] ||
    refuse "wheelgate runs on Linux x86-64. Upload the packages as an artifact, and audit them in a Linux job."
  cd "$root"
  local digest
  digest=$(find CMakeLists.txt environment.yml cmake packaging rules scripts src -type f -print0 |
    LC_ALL=C sort -z | xargs -0 sha256sum | sha256sum)
  echo "key=wheelgate-${digest%% *}" >>"$GITHUB_OUTPUT"
}

step_build() {
  local tarball
  tarball=$("$root/scripts/package" tarball "$RUNNER_TEMP")
  mkdir -p "$home"
  tar -xf "$tarball" -C "$home" --strip-components=1
}

step_audit() {
  [[ $INPUT_COMMAND =~ ^(check|release|diff)$ ]] || refuse "The input 'command' must be check, release or diff."
  local flags=() paths=() line matches reports status=0
  read -rd '' -a flags <<<"${INPUT_ARGS//$'\r'/}" || true
  shopt -s globstar
  while IFS=$' \t' read -r line; do
    [ -n "$line" ] || continue
    # With no separators, this expands a glob and nothing else. One that matches nothing stays, and is reported.
    local IFS=
    # shellcheck disable=SC2206
    matches=($line)
    paths+=("${matches[@]}")
  done <<<"${INPUT_PATHS//$'\r'/}"

  reports=$(mktemp -d -p "$RUNNER_TEMP")
  "${INPUT_EXECUTABLE:-$home/bin/wheelgate}" "$INPUT_COMMAND" --output "github=$reports/annotations" \
    --output "markdown=$reports/summary" "${flags[@]}" -- "${paths[@]}" || status=$?
  [ ! -e "$reports/annotations" ] || cat "$reports/annotations"
  [ ! -e "$reports/summary" ] || cat "$reports/summary" >>"$GITHUB_STEP_SUMMARY"
  return "$status"
}

"step_$1"
