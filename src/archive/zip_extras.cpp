#include "archive/zip_extras.h"

#include <algorithm>

#include "archive/codec.h"
#include "base/text.h"

namespace wheelgate {
namespace {

// A version, the CRC of the header's own name, and the name in UTF-8.
void check_unicode_path(Bytes field, const ZipEntry& entry, Zip& zip) {
  if (!field.holds(0, 5) || !is_utf8(field.from(5).view())) {
    return zip.note(entry.name, "broken-extra-field", "the extra field with its Unicode name is damaged");
  }
  const std::string_view name = field.from(5).view();
  if (field.u8(0) == 1 && field.u32(1) == update_crc32(0, entry.name) && !name.empty() && name != entry.name) {
    zip.note(entry.name, "second-name", text("an extra field names it {}", name));
  }
}

}  // namespace

std::optional<uint64_t> ZipExtras::widen(std::initializer_list<uint64_t*> values) const {
  uint64_t offset = 0;
  for (uint64_t* value : values) {
    if (*value != UINT32_MAX) continue;
    if (!zip64 || !zip64->holds(offset, 8)) return std::nullopt;
    *value = zip64->u64(offset);
    offset += 8;
  }
  return zip64 ? zip64->size() - offset : 0;
}

ZipExtras read_zip_extras(Bytes fields, const ZipEntry& entry, Zip& zip) {
  ZipExtras extras;
  std::vector<uint16_t> others;
  uint64_t at = 0;
  for (; fields.holds(at, 4); at += 4 + fields.u16(at + 2)) {
    const uint16_t id = fields.u16(at);
    if (!fields.holds(at + 4, fields.u16(at + 2))) {
      zip.note(entry.name, "broken-extra-field", text("the extra field {:#06x} runs past its header", id));
      return extras;
    }
    if (id != 0x0001 && id != 0x7075) {
      others.push_back(id);
      if (id == 0x6375 && fields.u16(at + 2) < 5)
        zip.note(entry.name, "odd-minor-field", "its Unicode comment is damaged");
      continue;
    }
    std::optional<Bytes>& field = id == 0x0001 ? extras.zip64 : extras.unicode_path;
    if (field) {
      zip.note(entry.name, "repeated-extra-field", text("the extra field {:#06x} is there twice", id));
      return extras;
    }
    field = fields.slice(at + 4, fields.u16(at + 2));
    if (id == 0x7075) check_unicode_path(*field, entry, zip);
  }
  std::ranges::sort(others);
  if (const auto twice = std::ranges::adjacent_find(others); twice != others.end()) {
    zip.note(entry.name, "odd-minor-field", text("the extra field {:#06x} is there twice", *twice));
  }
  extras.has_stray_bytes = at < fields.size();
  return extras;
}

}  // namespace wheelgate
