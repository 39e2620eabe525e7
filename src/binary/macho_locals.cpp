// Mach-O has no section for its symbols. One table mixes those that other files link to with local and debugging
// entries, which `strip -x` removes together with their names.

#include <algorithm>

#include "binary/macho_file.h"

namespace wheelgate {

void find_local_symbols(const MachOFile& macho, const Request& request, Binary& binary) {
  if (!macho.symbols || !is_loadable(binary)) return;
  Budget& budget = request.budget();
  uint64_t removed = 0;
  const auto remove = [&](Bytes table, uint64_t start, uint64_t end) {
    if (start >= end) return;
    const uint64_t offset = table.extent().data() - macho.bytes.extent().data() + start;
    removed += end - start;
    if (binary.extents.empty() || binary.extents.back().offset + binary.extents.back().size != offset) {
      budget.hold(2 * sizeof(FileExtent));
      binary.extents.push_back({.offset = offset});
    }
    binary.extents.back().size += end - start;
  };

  constexpr uint8_t debugging_bits = 0xe0;
  constexpr uint8_t external_bit = 1;
  std::vector<uint32_t> kept_names;
  for (uint64_t at = 0; at < macho.symbols->size(); at += macho.symbol_size()) {
    if ((macho.symbols->u8(at + 4) & (debugging_bits | external_bit)) == external_bit) {
      kept_names.push_back(macho.symbols->u32(at));
    } else {
      remove(*macho.symbols, at, at + macho.symbol_size());
    }
  }
  if (removed == 0) return;

  std::ranges::sort(kept_names);
  const std::string_view strings = macho.strings.view();
  uint64_t passed = 0;
  for (const uint32_t name : kept_names) {
    if (name < passed || name >= strings.size()) continue;
    remove(macho.strings, passed, name);
    passed = std::min(strings.find('\0', name), strings.size() - 1) + 1;
  }
  remove(macho.strings, passed, strings.size());
  // A signature has a hash of 32 bytes for each page of 4096.
  if (macho.signature) remove(*macho.signature, 0, std::min(macho.signature->size(), removed / 128));
  request.release(macho.symbols->view());
  request.release(strings);
}

}  // namespace wheelgate
