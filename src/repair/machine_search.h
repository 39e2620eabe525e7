#pragma once

// Finds a library on the build machine, in the order of the loader that the wheel is for.

#include "loader/process.h"
#include "repair/settings.h"

namespace wheelgate {

// A file on the way from an entry point to the library that is looked for.
struct Requester {
  const Binary* binary = nullptr;
  std::string origin;  // its folder on the build machine; empty for a file of the wheel
};

struct SearchResult {
  const MachineFile* file = nullptr;  // null if it was not found
  const Binary* slice = nullptr;
  std::string origin;
  std::vector<std::string> searched;  // folders, in order
};

class MachineSearch {
 public:
  MachineSearch(const Analysis& analysis, const RepairSettings& settings, const BuildMachine& machine);

  // `chain` starts with the file that names the library, and ends with the entry point.
  SearchResult find(std::string_view name, std::span<const Requester> chain, Loader loader) const;

 private:
  std::optional<std::string> expand(std::string_view written, const Requester& owner) const;
  std::vector<std::string> folders_for(std::string_view name, std::span<const Requester> chain, Loader loader) const;
  std::vector<std::string> system_folders(Loader loader) const;

  const Analysis& analysis_;
  const RepairSettings& settings_;
  const BuildMachine& machine_;
};

}  // namespace wheelgate
