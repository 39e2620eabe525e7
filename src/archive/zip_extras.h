#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>

#include "archive/zip.h"
#include "base/bytes.h"

namespace wheelgate {

// The extra fields of a zip header that change what it means. Each is an id, a length and that many bytes.
struct ZipExtras {
  std::optional<Bytes> zip64;
  std::optional<Bytes> unicode_path;
  bool has_stray_bytes = false;  // too few for another field

  // Replaces each value that is all ones, in order, from the ZIP64 field. Returns how many of its bytes are
  // left, or nothing if it is too short.
  std::optional<uint64_t> widen(std::initializer_list<uint64_t*> values) const;
};

// Notes what is odd about the fields of either of an entry's headers.
ZipExtras read_zip_extras(Bytes fields, const ZipEntry& entry, Zip& zip);

}  // namespace wheelgate
