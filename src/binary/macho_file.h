#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/bytes.h"
#include "binary/code_outline.h"
#include "binary/request.h"
#include "model/binary.h"

namespace wheelgate {

// The top bit marks a command that the loader must understand.
enum class MachOCommand : uint32_t {
  segment = 0x1,
  symbols = 0x2,
  load_dylib = 0xc,
  id_dylib = 0xd,
  weak_dylib = 0x80000018,
  segment_64 = 0x19,
  uuid = 0x1b,
  rpath = 0x8000001c,
  signature = 0x1d,
  split_info = 0x1e,
  reexport_dylib = 0x8000001f,
  lazy_dylib = 0x20,
  dyld_info = 0x22,
  only_dyld_info = 0x80000022,
  upward_dylib = 0x80000023,
  minimum_macos = 0x24,
  minimum_ios = 0x25,
  function_starts = 0x26,
  entry_point = 0x80000028,
  minimum_tvos = 0x2f,
  minimum_watchos = 0x30,
  build_version = 0x32,
  export_trie = 0x80000033,
  chained_fixups = 0x80000034,
  fileset_entry = 0x80000035,
};

struct MachOSection {
  std::string segment;
  std::string name;
  uint64_t address = 0;
  uint64_t offset = 0;
  uint64_t size = 0;
  uint32_t flags = 0;
};

// One slice, and the tables that its load commands point at. Each lies within the slice.
struct MachOFile {
  Bytes bytes;
  bool is_64 = true;
  uint64_t base = 0;  // the address of the header
  std::vector<MachOSection> sections;
  std::optional<Bytes> symbols;
  Bytes strings;
  std::optional<Bytes> export_trie;
  std::optional<Bytes> older_export_trie;  // dyld goes by this one if there is no other
  std::optional<Bytes> chained_fixups;
  std::vector<Bytes> bind_programs;
  std::optional<Bytes> signature;
  Bytes function_starts;
  std::optional<uint64_t> entry_offset;  // of `main`

  uint64_t word(Bytes from, uint64_t offset) const { return is_64 ? from.u64(offset) : from.u32(offset); }
  uint64_t symbol_size() const { return is_64 ? 16 : 12; }
};

struct FatSlice {
  uint32_t cpu_type = 0;
  uint32_t subtype = 0;
  uint64_t offset = 0;
  std::string_view bytes;
};

// `file` is big-endian. The slices lie within it, and do not overlap.
std::vector<FatSlice> fat_slices(Bytes file);

// Empty for a GPU.
Machine macho_machine(uint32_t cpu_type);

bool is_code(const MachOSection& section);
bool is_zero_fill(const MachOSection& section);

// Fills in `macho`, and the install name, libraries, search paths, segments and versions of `binary`.
void read_load_commands(MachOFile& macho, Binary& binary, Budget& budget);

// Adds exports, imports, the symbols asked for and the size of the debug map. `binary` has its libraries already.
void read_macho_symbols(const MachOFile& macho, const Request& request, Binary& binary);

// The outline refers to `macho`.
CodeOutline outline_macho_code(const MachOFile& macho, Budget& budget);

// Adds to Binary::extents what `strip -x` would remove.
void find_local_symbols(const MachOFile& macho, const Request& request, Binary& binary);

// What keeps the slice's code signature from matching its bytes; empty if nothing does.
std::string signature_fault(const MachOFile& macho, const Request& request);

}  // namespace wheelgate
