// A zip is read from its end. The end record, perhaps with a ZIP64 record and its locator before it, gives the size
// and offset of the central directory, which has one header for each entry. Bytes in front of the archive, such as a
// launcher script, may or may not be counted in the offsets. Like Python's zipfile, we take the directory to be what
// lies right before the end records.

#include <algorithm>
#include <unordered_map>

#include "archive/zip.h"
#include "archive/zip_extras.h"
#include "base/bytes.h"
#include "base/limits.h"
#include "base/text.h"

namespace wheelgate {
namespace {

constexpr uint64_t end_record_size = 22;
constexpr uint64_t locator_size = 20;
constexpr uint64_t zip64_record_size = 56;
constexpr uint64_t central_header_size = 46;

struct Tail {
  std::string bytes;
  uint64_t offset = 0;
  size_t record = std::string::npos;  // where in `bytes` the end record is
};

Tail read_tail(const Source& source) {
  const uint64_t length = std::min(source.size(), zip64_record_size + locator_size + end_record_size + UINT16_MAX);
  Tail tail{read_range(source, source.size() - length, length), source.size() - length};
  if (length >= end_record_size) tail.record = tail.bytes.rfind("PK\5\6", length - end_record_size);
  return tail;
}

struct DirectoryPlace {
  uint64_t count = 0;
  uint64_t count_on_disk = 0;
  uint64_t size = 0;
  uint64_t stated_offset = 0;
  uint64_t end = 0;
};

[[noreturn]] void refuse_spanning() {
  fail(ErrorKind::unsupported, "is one part of a zip archive that spans several files");
}

void check_after_end_record(Bytes record, Zip& zip) {
  const std::string_view rest = record.from(end_record_size).view();
  if (rest.size() < record.u16(20)) malformed("the zip archive is cut short, in its comment");
  const std::string_view comment = rest.substr(0, record.u16(20));
  const std::string_view trailing = rest.substr(comment.size());
  if (std::ranges::any_of(comment, [](char c) { return c >= 1 && c <= 8; })) {
    zip.note("", "binary-comment", "the archive's comment holds control bytes, as another zip would");
  }
  if (trailing.empty()) return;
  const bool is_padding = trailing.find_first_not_of('\0') == std::string_view::npos;
  zip.note("", is_padding ? "trailing-zeros" : "trailing-bytes",
           text("{} after the end of the archive", count_of(trailing.size(), "byte")));
}

// The ZIP64 end record, and the locator that follows it, are the last of `before`.
DirectoryPlace locate_wide_directory(Bytes before, Bytes record, uint64_t offset, Zip& zip) {
  const size_t locator = before.size() - locator_size;
  const size_t start =
      locator < zip64_record_size ? std::string::npos : before.view().rfind("PK\6\6", locator - zip64_record_size);
  if (start == std::string::npos) malformed("the zip archive's ZIP64 end record is missing");
  if (before.u32(locator + 4) != 0 || before.u32(locator + 16) > 1) refuse_spanning();
  if (locator - start > zip64_record_size) zip.note("", "zip64-extensible-data", "the ZIP64 end record has extra data");
  const Bytes wide = before.from(start);
  const DirectoryPlace place{wide.u64(32), wide.u64(24), wide.u64(40), wide.u64(48), offset + start};
  if (before.u64(locator + 8) != place.stated_offset + place.size || wide.u64(4) != locator - start - 12) {
    malformed("the zip archive's ZIP64 locator and end record disagree");
  }
  const auto agrees = []<typename T>(T narrow, uint64_t value) {
    return narrow == value || narrow == static_cast<T>(-1);
  };
  if (wide.u64(16) != 0 || !agrees(record.u16(4), 0) || !agrees(record.u16(6), 0) ||
      !agrees(record.u16(8), place.count_on_disk) || !agrees(record.u16(10), place.count) ||
      !agrees(record.u32(12), place.size) || !agrees(record.u32(16), place.stated_offset)) {
    zip.note("", "odd-end-record", "the two end records differ, or name another disk");
  }
  return place;
}

DirectoryPlace locate_directory(const Source& source, Zip& zip) {
  const Tail tail = read_tail(source);
  if (tail.record == std::string::npos) malformed("the zip archive has no directory at its end: it is cut short");
  const Bytes record = Bytes(tail.bytes).from(tail.record);
  check_after_end_record(record, zip);
  const Bytes before = Bytes(tail.bytes).slice(0, tail.record);
  if (before.size() >= locator_size && before.from(before.size() - locator_size).view().starts_with("PK\6\7")) {
    return locate_wide_directory(before, record, tail.offset, zip);
  }
  if (record.u16(4) != 0) refuse_spanning();
  if (record.u16(6) != 0) zip.note("", "odd-end-record", "the end record puts the directory on another disk");
  return {record.u16(10), record.u16(8), record.u32(12), record.u32(16), tail.offset + tail.record};
}

void check_name(const ZipEntry& entry, Zip& zip) {
  const std::string_view name = entry.name;
  if (!is_utf8(name)) {
    zip.note(entry.name, "name-not-utf8", "the name is not UTF-8");
  } else if ((entry.flags & ZipEntry::utf8_name) == 0 && std::ranges::any_of(name, [](uint8_t c) { return c > 127; })) {
    zip.note(entry.name, "unmarked-utf8-name", "the name is UTF-8, but its header says code page 437");
  }
  if (std::ranges::any_of(name, [](uint8_t c) { return c < ' ' || c == 127; })) {
    zip.note(entry.name, "control-character", "the name holds a control character");
  }
}

void check_features(const ZipEntry& entry, Zip& zip) {
  if ((entry.flags & ZipEntry::encrypted) != 0) zip.note(entry.name, "encrypted", "the entry needs a password");
  if ((entry.flags & ZipEntry::patch_or_strong_cipher) != 0) {
    zip.note(entry.name, "unknown-feature", "its flags say that it is a patch, or strongly encrypted");
  }
  if (const uint8_t needed = entry.version; needed > latest_zip_version) {
    zip.note(entry.name, "unknown-version", text("it needs version {}.{} of the format", needed / 10, needed % 10));
  }
  if (entry.method == 8 && entry.packed_size == 0) {
    zip.note(entry.name, "empty-deflate", "the entry is marked as deflated, but has no data at all");
  }
  if (entry.method != 0 && entry.method != 8) {
    const bool python_reads = entry.method == 12 || entry.method == 14;
    zip.note(entry.name, python_reads ? "rare-compression" : "unknown-compression",
             text("compression method {} is neither store nor deflate", entry.method));
  }
}

// Returns the size of the header.
uint64_t read_header(Bytes header, Zip& zip) {
  if (!header.view().starts_with("PK\1\2") || header.size() < central_header_size) {
    malformed("the zip directory is damaged at entry {}", zip.entries.size() + 1);
  }
  const Bytes name = header.slice(central_header_size, header.u16(28), "a name in the zip directory");
  const Bytes fields =
      header.slice(central_header_size + name.size(), header.u16(30), "an extra field in the zip directory");
  const Bytes comment =
      header.slice(central_header_size + name.size() + fields.size(), header.u16(32), "an entry's comment");
  enforce(Limit::path_length, name.size(), "the length of a path");
  ZipEntry entry{.name = std::string(name.view()),
                 .version = header.u8(6),
                 .flags = header.u16(8),
                 .method = header.u16(10),
                 .is_from_windows = header.u8(5) == 0,
                 .crc = header.u32(16),
                 .packed_size = header.u32(20),
                 .size = header.u32(24),
                 .header_offset = header.u32(42)};
  if (header.u16(40) != 0) entry.unix_mode = header.u16(40);
  const ZipExtras extras = read_zip_extras(fields, entry, zip);
  const std::optional<uint64_t> spare = extras.widen({&entry.size, &entry.packed_size, &entry.header_offset});
  if (!spare) malformed("the zip directory lacks the ZIP64 sizes of {}", entry.name);
  if (*spare > (header.u16(34) == UINT16_MAX ? 4 : 0))
    zip.note(entry.name, "needless-zip64-field", "its ZIP64 field has more than the header asks for");
  check_name(entry, zip);
  check_features(entry, zip);
  if (comment.size() > 0) zip.note(entry.name, "entry-comment", "the entry has a comment");
  zip.entries.push_back(std::move(entry));
  return central_header_size + name.size() + fields.size() + comment.size();
}

void check_duplicates(Zip& zip) {
  std::unordered_map<std::string_view, const ZipEntry*> seen;
  for (const ZipEntry& entry : zip.entries) {
    const auto [found, is_new] = seen.emplace(entry.name, &entry);
    if (is_new) continue;
    if (found->second->crc == entry.crc && found->second->size == entry.size) {
      zip.note(entry.name, "repeated-entry", "the entry is there twice, with the same content");
    } else {
      zip.note(entry.name, "duplicate-name",
               "two entries with different contents have this name; the last was audited");
    }
  }
}

}  // namespace

bool ends_like_zip(const Source& source) {
  const Tail tail = read_tail(source);
  if (tail.record == std::string::npos) return false;
  return tail.record + end_record_size + Bytes(tail.bytes).u16(tail.record + 20) == tail.bytes.size();
}

Zip read_zip_directory(const Source& source) {
  Zip zip;
  const DirectoryPlace place = locate_directory(source, zip);
  if (place.size > place.end || place.stated_offset > place.end - place.size) {
    malformed("the zip directory is not where the end record says: a part of the archive is missing");
  }
  enforce(Limit::metadata_size, place.size, "the size of the zip directory");
  zip.directory_offset = place.end - place.size;
  const std::string directory = read_range(source, zip.directory_offset, place.size);
  for (uint64_t at = 0; at < directory.size();) {
    at += read_header(Bytes(directory).from(at), zip);
    enforce(Limit::members, zip.entries.size(), "the number of members");
    uint64_t& offset = zip.entries.back().header_offset;
    offset = std::min(offset, source.size()) + zip.directory_offset - place.stated_offset;
  }
  for (const uint64_t count : {place.count, place.count_on_disk}) {
    if (count == zip.entries.size()) continue;
    zip.note("", "wrong-entry-count",
             text("the end record counts {} entries, but the directory has {}", count, zip.entries.size()));
  }
  check_duplicates(zip);
  return zip;
}

}  // namespace wheelgate
