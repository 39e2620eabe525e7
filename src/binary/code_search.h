#pragma once

#include <array>
#include <vector>

#include "binary/code_map.h"
#include "binary/request.h"

namespace wheelgate {

// The addresses of the first few byte sequences that look like some instructions. Each may also be data, or the middle
// of another instruction.
struct Candidates {
  std::array<std::vector<uint64_t>, 3> by_set;  // by InstructionSet
  std::vector<uint64_t> cpuid;
  bool has_more_cpuid = false;
  // x86's xgetbv, or a read of one of aarch64's feature registers. Few other bytes look like these.
  bool reads_features = false;
};

Candidates find_candidates(Machine machine, const CodeMap& code, const Request& request);

}  // namespace wheelgate
