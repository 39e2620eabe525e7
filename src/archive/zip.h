#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "archive/source.h"
#include "archive/stream.h"
#include "model/package.h"
#include "model/packing.h"

namespace wheelgate {

constexpr uint8_t latest_zip_version = 63;

struct ZipEntry {
  static constexpr uint16_t encrypted = 1 << 0;
  static constexpr uint16_t has_lzma_end_mark = 1 << 1;
  static constexpr uint16_t has_descriptor = 1 << 3;
  static constexpr uint16_t patch_or_strong_cipher = 3 << 5;
  static constexpr uint16_t utf8_name = 1 << 11;

  std::string name;
  uint8_t version = 0;  // of the format, as it takes to read the entry
  uint16_t flags = 0;
  uint16_t method = 0;
  bool is_from_windows = false;
  uint32_t crc = 0;
  uint64_t packed_size = 0;
  uint64_t size = 0;
  std::optional<uint32_t> unix_mode;  // with the bits of the file's type
  uint64_t header_offset = 0;
  std::optional<uint64_t> data_offset;  // known once the local header was read
  std::string damage;                   // why its data cannot be read, if that is known
};

struct Zip {
  std::vector<ZipEntry> entries;  // in the directory's order
  uint64_t directory_offset = 0;
  std::vector<Flaw> flaws;
  std::map<std::string, size_t> counts;  // of the flaws, by code

  // Notes something that readers disagree on. rules/data/zip-readers.toml says who objects to each code.
  void note(std::string_view file, std::string code, std::string detail) {
    // A writer's habit marks every entry, and the report names only one of many.
    if (++counts[code] > 1000) return;
    flaws.push_back({Flaw::Kind::ambiguous, std::string(file), std::move(code), std::move(detail)});
  }
};

// Whether the source ends as a zip does, whatever it starts with.
bool ends_like_zip(const Source& source);

// Reads the end of the source and its central directory, and nothing else. Throws an Error if there is none to read.
Zip read_zip_directory(const Source& source);

// Reads every local header, compares it with the directory, and accounts for every byte between them.
void check_zip_layout(const Source& source, Zip& zip);

// An entry's bytes, verified against its size and CRC. The arguments must outlive the reader.
Reader open_zip_entry(const Source& source, const ZipEntry& entry, PackingCurve* curve = nullptr);

}  // namespace wheelgate
