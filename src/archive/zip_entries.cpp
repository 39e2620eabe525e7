// Each zip entry is a local header, its data and, if flag bit 3 is set, a data descriptor with the CRC and sizes that
// a streaming writer did not know in time. Python's zipfile trusts the central directory; uv and PyPI walk the local
// headers. So the two must agree, and the entries must fill the file without gap or overlap.

#include <algorithm>
#include <bit>

#include "archive/meter.h"
#include "archive/zip.h"
#include "archive/zip_extras.h"
#include "base/bytes.h"
#include "base/text.h"

namespace wheelgate {
namespace {

constexpr uint64_t local_header_size = 30;

// With its name and extra fields. The entry's data must end by `next`.
std::string read_local_header(const Source& source, const ZipEntry& entry, uint64_t next) {
  std::string header = read_range(source, entry.header_offset, local_header_size + entry.name.size() + 64);
  if (header.size() < local_header_size || !header.starts_with("PK\3\4")) {
    malformed("there is no local header at offset {}", entry.header_offset);
  }
  const uint64_t size = local_header_size + Bytes(header).u16(26) + Bytes(header).u16(28);
  if (entry.header_offset + size > next || entry.packed_size > next - entry.header_offset - size) {
    malformed("the entry overlaps what follows it");
  }
  if (size > header.size()) header = read_range(source, entry.header_offset, size);
  header.resize(size);
  return header;
}

// Returns its size. The signature is optional, and sizes take 4 or 8 bytes by rules that writers differ on: uv expects
// 8 just if the local header has a ZIP64 field.
uint64_t check_descriptor(const Source& source, const ZipEntry& entry, bool is_zip64, uint64_t room, Zip& zip) {
  const std::string bytes = read_range(source, *entry.data_offset + entry.packed_size, std::min<uint64_t>(room, 24));
  const uint64_t start = bytes.starts_with("PK\7\10") ? 4 : 0;
  const Bytes fields = Bytes(bytes).from(start);
  const bool is_wide = fields.holds(0, 20) && fields.u64(4) == entry.packed_size && fields.u64(12) == entry.size;
  const bool is_narrow = fields.holds(0, 12) && fields.u32(4) == entry.packed_size && fields.u32(8) == entry.size;
  if ((!is_wide && !is_narrow) || fields.u32(0) != entry.crc) {
    zip.note(entry.name, "headers-disagree", "the data descriptor is missing, or differs from the directory");
    return bytes.size();
  }
  if (is_wide != is_zip64) zip.note(entry.name, "odd-descriptor", "the data descriptor's sizes have the wrong width");
  if (entry.name.ends_with('/') && entry.packed_size > 0) {
    zip.note(entry.name, "odd-descriptor", "a folder is compressed, and has a data descriptor");
  }
  return start + (is_wide ? 20 : 12);
}

// Whether a local header's extra fields leave bytes over, or have a ZIP64 field that cannot hold whole sizes.
bool has_odd_extras(const ZipExtras& extras, const ZipEntry& entry) {
  const uint64_t size = extras.zip64 ? extras.zip64->size() : 0;
  const bool has_whole_sizes = size == 0 || (size == 8 && entry.method == 0) || size == 16 || size == 24 || size == 28;
  return extras.has_stray_bytes || !has_whole_sizes;
}

void compare_names(Bytes header, const ZipEntry& entry, Zip& zip) {
  const std::string_view name = header.slice(local_header_size, header.u16(26)).view();
  const bool is_marked_alike = ((header.u16(6) ^ entry.flags) & ZipEntry::utf8_name) == 0;
  if (name != entry.name) {
    zip.note(entry.name, "names-disagree", text("its local header calls it {}", name));
  } else if (!is_marked_alike && std::ranges::any_of(name, [](uint8_t c) { return c > 127; })) {
    zip.note(entry.name, "names-disagree", "only one of its headers says that the name is UTF-8");
  }
}

void compare_with_directory(Bytes header, const ZipExtras& extras, const ZipEntry& entry, Zip& zip) {
  uint64_t packed_size = header.u32(18);
  uint64_t size = header.u32(22);
  const uint64_t spare = extras.widen({&size, &packed_size}).value_or(0);
  // Before 3.11.4, Python wrote both sizes in both places.
  const bool is_stated_twice = spare == 16 && extras.zip64->size() == 16;
  if (spare > 0 && !is_stated_twice) {
    zip.note(entry.name, "needless-zip64-field", "its ZIP64 field has more than the header asks for");
  }
  const auto differs = [&](std::string_view field) {
    zip.note(entry.name, "headers-disagree", text("the local header and the directory differ on the {}", field));
  };
  const uint16_t differing_flags = header.u16(6) ^ entry.flags;
  if (header.u16(8) != entry.method) return differs("compression method");
  if (header.u8(4) > latest_zip_version && entry.version <= latest_zip_version) return differs("version");
  if ((differing_flags & header.u16(6) & ZipEntry::patch_or_strong_cipher) != 0) return differs("flags");
  if ((differing_flags & ZipEntry::encrypted) != 0) return differs("encryption");
  if ((differing_flags & ZipEntry::has_descriptor) != 0) return differs("data descriptor");
  const bool has_sizes = size == entry.size && packed_size == entry.packed_size &&
                         (!is_stated_twice || extras.zip64->u64(8) == packed_size);
  const bool has_crc = header.u32(14) == entry.crc;
  if ((entry.flags & ZipEntry::has_descriptor) == 0) {
    if (!has_sizes || !has_crc) differs(has_sizes ? "CRC" : "size");
  } else if ((!has_sizes && packed_size != 0) || (!has_crc && header.u32(14) != 0)) {
    zip.note(entry.name, "odd-descriptor", "the local header's sums are neither zero nor the data descriptor's");
  }
}

// Returns where the entry ends. `next` is where the following one starts.
uint64_t check_entry(const Source& source, ZipEntry& entry, uint64_t next, Zip& zip) {
  const std::string header = read_local_header(source, entry, next);
  const ZipExtras extras = read_zip_extras(Bytes(header).from(local_header_size + Bytes(header).u16(26)), entry, zip);
  if (has_odd_extras(extras, entry)) zip.note(entry.name, "odd-extra-field", "an extra field has an odd size");
  compare_names(Bytes(header), entry, zip);
  compare_with_directory(Bytes(header), extras, entry, zip);
  entry.data_offset = entry.header_offset + header.size();
  const uint64_t end = *entry.data_offset + entry.packed_size;
  if ((Bytes(header).u16(6) & ZipEntry::has_descriptor) == 0) return end;
  zip.note(entry.name, "data-descriptor", "the sizes follow the data, as a writer to a pipe leaves them");
  return end + check_descriptor(source, entry, extras.zip64.has_value(), next - end, zip);
}

void check_gap(const Source& source, uint64_t start, uint64_t end, Zip& zip) {
  if (start >= end) return;
  const std::string head = read_range(source, start, local_header_size + 256);
  if (head.size() > local_header_size && head.starts_with("PK\3\4")) {
    zip.note(head.substr(local_header_size, Bytes(head).u16(26)), "unlisted-entry",
             "the directory does not list this entry");
  } else if (start == 0) {
    zip.note("", "leading-bytes", text("{} before the first entry", count_of(end, "byte")));
  } else {
    zip.note("", "unlisted-bytes", text("{} at offset {} that no entry has", count_of(end - start, "byte"), start));
  }
}

Codec codec_of(const ZipEntry& entry) {
  if ((entry.flags & ZipEntry::encrypted) != 0) fail(ErrorKind::unsupported, "the entry is encrypted");
  // Some writers mark an empty file as compressed and give it no data at all.
  switch (entry.packed_size == 0 ? 0 : entry.method) {
    case 0:
      return Codec::none;
    case 8:
      return Codec::deflate;
    case 12:
      return Codec::bzip2;
    case 14:
      return Codec::lzma;
    case 93:
      return Codec::zstd;
    case 95:
      return Codec::xz;
    default:
      fail(ErrorKind::unsupported, "compression method {}{} is not supported; use deflate", entry.method,
           entry.method == 9 ? ", Deflate64," : "");
  }
}

// In a zip, LZMA data follows a version, a length and five bytes of properties. A .lzma file has the properties, then
// the size; libarchive takes only a dictionary that is a power of two.
Reader as_lzma_file(const Source& source, uint64_t offset, const ZipEntry& entry) {
  const std::string start = read_range(source, offset, std::min<uint64_t>(entry.packed_size, 9));
  if (start.size() < 9 || Bytes(start).u16(2) != 5) malformed("the lzma data is damaged at its start");
  const uint64_t window = std::bit_ceil(std::max<uint64_t>(std::min<uint64_t>(Bytes(start).u32(5), entry.size), 4096));
  if (window > 128 << 20) fail(ErrorKind::unsupported, "an LZMA dictionary over 128 MiB is not supported; use deflate");
  const uint64_t size = (entry.flags & ZipEntry::has_lzma_end_mark) != 0 ? UINT64_MAX : entry.size;
  std::string header(1, start[4]);
  for (int i = 0; i < 4; ++i) header += static_cast<char>(window >> 8 * i);
  for (int i = 0; i < 8; ++i) header += static_cast<char>(size >> 8 * i);
  Reader data = range_reader(source, offset + start.size(), entry.packed_size - start.size());
  return [header, data = std::move(data)](std::span<char> buffer) mutable {
    const size_t count = header.copy(buffer.data(), buffer.size());
    header.erase(0, count);
    return count > 0 ? count : data(buffer);
  };
}

}  // namespace

void check_zip_layout(const Source& source, Zip& zip) {
  std::vector<ZipEntry*> order;
  order.reserve(zip.entries.size());
  for (ZipEntry& entry : zip.entries) order.push_back(&entry);
  std::ranges::stable_sort(order, {}, &ZipEntry::header_offset);
  uint64_t position = 0;
  for (size_t i = 0; i < order.size(); ++i) {
    ZipEntry& entry = *order[i];
    const uint64_t next =
        std::min(i + 1 < order.size() ? order[i + 1]->header_offset : UINT64_MAX, zip.directory_offset);
    check_gap(source, position, std::min(entry.header_offset, next), zip);
    try {
      position = check_entry(source, entry, next, zip);
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::malformed) throw;
      entry.damage = error.what();
      position = next;
    }
  }
  check_gap(source, position, zip.directory_offset, zip);
}

Reader open_zip_entry(const Source& source, const ZipEntry& entry, PackingCurve* curve) {
  if (!entry.damage.empty()) malformed("{}", entry.damage);
  const Codec codec = codec_of(entry);
  const uint64_t offset = entry.data_offset
                              ? *entry.data_offset
                              : entry.header_offset + read_local_header(source, entry, source.size()).size();
  // For an empty file, bsdtar writes LZMA's header and too little after it to decode.
  const bool is_stub = codec == Codec::lzma && entry.size == 0 && entry.packed_size == 10;
  Reader data = is_stub ? range_reader(source, offset, 0)
                        : decompress_and_measure(codec,
                                                 codec == Codec::lzma ? as_lzma_file(source, offset, entry)
                                                                      : range_reader(source, offset, entry.packed_size),
                                                 entry.packed_size, curve);
  return [&entry, data = std::move(data), size = uint64_t{0}, crc = uint32_t{0}](std::span<char> buffer) mutable {
    const size_t count = data(buffer);
    size += count;
    crc = update_crc32(crc, {buffer.data(), count});
    if (size > entry.size) malformed("it unpacks to more than the {} bytes that the directory states", entry.size);
    if (count > 0) return count;
    if (size < entry.size) malformed("it unpacks to {} bytes, but the directory states {}", size, entry.size);
    if (crc != entry.crc) malformed("its CRC is {:08x}, but the directory states {:08x}", crc, entry.crc);
    return count;
  };
}

}  // namespace wheelgate
