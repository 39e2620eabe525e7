#include "archive/zip_extras.h"

#include "base/text.h"

namespace wheelgate {

bool ZipExtras::widen(std::initializer_list<uint64_t*> values) const {
  uint64_t offset = 0;
  for (uint64_t* value : values) {
    if (*value != UINT32_MAX) continue;
    if (!zip64 || !zip64->holds(offset, 8)) return false;
    *value = zip64->u64(offset);
    offset += 8;
  }
  return true;
}

ZipExtras read_zip_extras(Bytes fields, const ZipEntry& entry, Zip& zip) {
  ZipExtras extras;
  for (uint64_t at = 0; fields.holds(at, 4); at += 4 + fields.u16(at + 2)) {
    const uint16_t id = fields.u16(at);
    if (!fields.holds(at + 4, fields.u16(at + 2))) {
      zip.note(entry.name, "broken-extra-field", text("the extra field {:#06x} runs past its header", id));
      break;
    }
    if (id != 0x0001 && id != 0x7075) continue;
    std::optional<Bytes>& field = id == 0x0001 ? extras.zip64 : extras.unicode_path;
    if (field) {
      zip.note(entry.name, "repeated-extra-field", text("the extra field {:#06x} is there twice", id));
    } else {
      field = fields.slice(at + 4, fields.u16(at + 2));
    }
  }
  return extras;
}

}  // namespace wheelgate
