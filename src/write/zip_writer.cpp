// The records are those of PKWARE's APPNOTE.TXT, section 4.3.

#include "write/zip_writer.h"

#include <chrono>

namespace wheelgate {
namespace {

// In a field of 32 bits, this says that the ZIP64 field has the number.
constexpr uint64_t escape = UINT32_MAX;
constexpr uint64_t plain_version = 20, zip64_version = 45, made_on_unix = 3 << 8;
constexpr size_t buffer_size = 1 << 20;

std::string fields(std::initializer_list<uint64_t> values, size_t width) {
  std::string bytes;
  for (const uint64_t value : values) bytes += encode_number(value, width);
  return bytes;
}

std::string zip64_field(const std::string& numbers) {
  return numbers.empty() ? "" : fields({1, numbers.size()}, 2) + numbers;
}

std::string dos_time(uint64_t time) {
  using namespace std::chrono;
  constexpr uint64_t first = 315'532'800, last = 4'354'819'198;
  const sys_seconds moment{seconds(std::clamp(time, first, last))};
  const year_month_day date(floor<days>(moment));
  const uint64_t second = (moment - floor<days>(moment)).count();
  const uint64_t years = int{date.year()} - 1980;
  return fields({second / 3600 << 11 | second / 60 % 60 << 5 | second % 60 / 2,
                 years << 9 | unsigned{date.month()} << 5 | unsigned{date.day()}},
                2);
}

}  // namespace

ZipWriter::ZipWriter(ByteSink sink, uint64_t time) : sink_(std::move(sink)), time_(dos_time(time)) {}

void ZipWriter::write(std::string_view bytes) {
  offset_ += bytes.size();
  buffer_ += bytes;
  if (buffer_.size() < buffer_size) return;
  sink_(buffer_);
  buffer_.clear();
}

void ZipWriter::add(const ZipEntry& entry, const Source& source, std::span<const PackedPiece> pieces) {
  uint64_t packed_size = 0;
  for (const PackedPiece& piece : pieces) packed_size += piece.size;
  const bool is_large = std::max(entry.size, packed_size) >= escape;
  const std::string sizes = is_large ? fields({entry.size, packed_size}, 8) : "";
  const std::string local_extra = zip64_field(sizes);
  const std::string extra = zip64_field(sizes + (offset_ >= escape ? encode_number(offset_, 8) : ""));
  const uint64_t version = extra.empty() ? plain_version : zip64_version;
  const std::string shared = fields({version, uint64_t{entry.flags} & ZipEntry::utf8_name, entry.method}, 2) + time_ +
                             fields({entry.crc, is_large ? escape : packed_size, is_large ? escape : entry.size}, 4) +
                             encode_number(entry.name.size(), 2);
  const uint64_t attributes = uint64_t{entry.unix_mode.value_or(0)} << 16 | (entry.name.ends_with('/') ? 0x10 : 0);
  directory_ += "PK\1\2" + encode_number(made_on_unix | version, 2) + shared + fields({extra.size(), 0, 0, 0}, 2) +
                fields({attributes, std::min(offset_, escape)}, 4) + entry.name + extra;
  ++count_;
  write("PK\3\4" + shared + encode_number(local_extra.size(), 2) + entry.name + local_extra);
  for (const auto& [offset, size] : pieces) {
    for (uint64_t at = 0; at < size; at += buffer_size)
      write(read_range(source, offset + at, std::min<uint64_t>(buffer_size, size - at)));
  }
}

void ZipWriter::finish() {
  const uint64_t start = offset_;
  write(directory_);
  const uint64_t end = offset_;
  if (count_ >= UINT16_MAX || start >= escape || directory_.size() >= escape) {
    write("PK\6\6" + encode_number(44, 8) + fields({made_on_unix | zip64_version, zip64_version}, 2) +
          fields({0, 0}, 4) + fields({count_, count_, directory_.size(), start}, 8));
    write("PK\6\7" + encode_number(0, 4) + encode_number(end, 8) + encode_number(1, 4));
  }
  const uint64_t count = std::min<uint64_t>(count_, UINT16_MAX);
  write("PK\5\6" + fields({0, 0, count, count}, 2) +
        fields({std::min<uint64_t>(directory_.size(), escape), std::min(start, escape)}, 4) + encode_number(0, 2));
  sink_(buffer_);
}

}  // namespace wheelgate
