#pragma once

#include <optional>

#include "base/bytes.h"
#include "binary/lief.h"
#include "binary/request.h"
#include "model/binary.h"

namespace wheelgate {

// One slice, and the tables that its load commands point at. Each lies within the slice.
struct MachOFile {
  Bytes bytes;
  bool is_64 = true;
  MachOLayout layout;
  Bytes symbols;
  Bytes strings;
  std::optional<Bytes> export_trie;
  std::optional<Bytes> chained_fixups;
  std::vector<Bytes> bind_programs;
  std::optional<Bytes> signature;

  uint64_t symbol_size() const { return is_64 ? 16 : 12; }
};

bool is_code(const MachOSection& section);

// Adds exports, imports, the symbols asked for and the size of the debug map. `binary` has its libraries already.
void read_macho_symbols(const MachOFile& macho, const Request& request, Binary& binary);

// What keeps the slice's code signature from matching its bytes; empty if nothing does.
std::string signature_fault(const MachOFile& macho, const Request& request);

}  // namespace wheelgate
