#pragma once

// The two things that LIEF is asked, as plain data. It copies whatever part of a file it is shown, makes the best of
// damage without saying so, and believes counts. So callers check the ranges first, and it sees only tables.

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "model/binary.h"

namespace wheelgate {

struct MachOSection {
  std::string segment;
  std::string name;
  uint64_t address = 0;
  uint64_t offset = 0;
  uint64_t size = 0;
  uint32_t flags = 0;
};

struct MachOSegment {
  std::string name;
  uint64_t address = 0;
  uint64_t offset = 0;
  uint64_t size = 0;  // in the file
};

struct MachOLayout {
  std::vector<MachOSegment> segments;
  std::vector<MachOSection> sections;
};

// `image` is a Mach-O header and load commands, with nothing after them. Adds the install name, libraries, search
// paths and versions to `binary`.
MachOLayout decode_load_commands(std::string_view image, Binary& binary);

// The views last only for the call.
struct PeExport {
  std::string_view name;  // empty if it goes by ordinal alone
  std::string_view forwarder;
  uint16_t ordinal = 0;
  uint32_t address = 0;
};

// Decodes the export table of `file`, whose start is replaced by `headers`. Returns the name that the DLL has there.
std::string decode_pe_exports(std::string_view file, std::string_view headers,
                              const std::function<void(const PeExport&)>& add);

}  // namespace wheelgate
