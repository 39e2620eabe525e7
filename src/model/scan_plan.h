#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "base/pattern.h"

namespace wheelgate {

struct ComponentSignatures;
struct SecretTable;

// Asks for something that costs time or memory, in the members that `files` selects.
struct Probe {
  Filter files;
  std::vector<Pattern> patterns;  // none: everything
};

// The records of a PE file that only LIEF reads.
struct PeRecords {
  bool version_resource = false;
  bool load_config = false;
  bool authenticode = false;
};

// What the selected rules need beyond what every scan gives: members, hashes, metadata, a summary of each Python file,
// and each binary's headers, libraries, exports and imports. A scan may keep more than is asked for, never less.
struct ScanPlan {
  // Keeps Member::text, whole, for each text file in which some line may match. Patterns with a needle are cheap.
  std::vector<Probe> texts;
  // Fills Binary::strings with those that match.
  std::vector<Probe> strings;
  // Fills Binary::symbols with those whose demangled name may match.
  std::vector<Probe> symbols;
  // Fills Binary::constants with those whose demangled name may match.
  std::vector<Probe> constants;
  // If set, fills Member::secrets for every member.
  std::shared_ptr<const SecretTable> secrets;
  // If set, fills Binary::traces. It is called for binaries only, so a package without any never decodes the table.
  std::function<const ComponentSignatures&()> components;

  // Fills Binary::extents, and Member::packing for each file in an archive.
  bool measure_sizes = false;
  bool read_gpu_code = false;
  bool verify_signatures = false;
  bool decode_code = false;
  PeRecords pe_records;
};

}  // namespace wheelgate
