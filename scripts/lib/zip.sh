# shellcheck shell=bash
# Writes a plain zip. The archivers of the build environment put sizes after the data, which PyPI refuses.

# little_endian WIDTH NUMBER...
little_endian() {
  local number byte
  for number in "${@:2}"; do
    for ((byte = 0; byte < $1; byte++)); do printf '%b' "\\x$(printf %02x $((number >> 8 * byte & 255)))"; done
  done
}

# The fields that a file's local header and its directory entry share: stored, dated 1980-01-01.
zip_fields() {
  local size
  size=$(wc -c <"$1")
  little_endian 2 20 0 0 0 33
  gzip -c <"$1" | tail -c 8 | head -c 4 # gzip's trailer starts with the same CRC-32
  little_endian 4 "$size" "$size"
  little_endian 2 ${#1} 0
}

# write_zip ARCHIVE FILE...
write_zip() {
  local archive=$1 file start size
  local -A offsets
  shift
  : >"$archive"
  for file in "$@"; do
    offsets[$file]=$(wc -c <"$archive")
    { printf 'PK\3\4' && zip_fields "$file" && printf %s "$file" && cat "$file"; } >>"$archive"
  done
  start=$(wc -c <"$archive")
  for file in "$@"; do
    printf 'PK\1\2\24\3' && zip_fields "$file" && little_endian 2 0 0 0
    little_endian 4 $((0100644 << 16)) "${offsets[$file]}" && printf %s "$file"
  done >>"$archive"
  size=$(($(wc -c <"$archive") - start))
  { printf 'PK\5\6' && little_endian 2 0 0 $# $# && little_endian 4 "$size" "$start" && little_endian 2 0; } >>"$archive"
}
