# shellcheck shell=bash
# Sourced after environment.sh. The tests compare wheelgate with musl's real loader, which conda-forge does not have.

# musl_loader: prints the path of the system's musl, or else of Debian's, unpacked into the cache without root.
# Prints nothing on a system that has neither musl nor apt.
# shellcheck disable=SC2154
musl_loader() {
  local machine folder="$cache/musl"
  machine=$(uname -m)
  if [ -x "/lib/ld-musl-$machine.so.1" ]; then
    echo "/lib/ld-musl-$machine.so.1"
    return
  fi
  command -v apt-get >/dev/null || return 0
  mkdir -p "$folder/lists/partial"
  (
    flock 9
    [ -e "$folder/libc.so" ] && exit
    cd "$folder" || exit
    local apt=(apt-get -qq -o "Dir::State::Lists=$folder/lists" -o "Dir::Cache=$folder" -o "APT::Sandbox::User=$(id -un)")
    "${apt[@]}" update >&2 && "${apt[@]}" download musl >&2 && dpkg -x musl_*.deb unpacked &&
      find unpacked -name libc.so -type f -exec mv {} . \; && rm -rf lists unpacked ./*.bin ./*.deb
  ) 9>"$folder.lock" || return
  echo "$folder/libc.so"
}
