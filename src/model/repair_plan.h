#pragma once

// What `repair` is going to do to one wheel. `repair/` makes it and `write/` carries it out.

#include <map>
#include <set>

#include "model/package.h"

namespace wheelgate {

// The changes to one binary, or to one slice of a fat file.
struct SliceEdit {
  uint64_t offset = 0;  // as in Binary
  std::optional<std::string> soname;
  std::map<std::string, std::string, std::less<>> renames;  // of libraries, by the name as it is written
  std::set<std::string, std::less<>> removed;               // ELF: the libraries that it no longer links
  std::optional<std::vector<SearchPath>> search_paths;      // in place of all that it has
  bool clears_load_flags = false;                           // PE
  bool needs_signature = false;                             // Mach-O: it has none that is valid, and must have one

  bool changes_anything() const {
    return soname || !renames.empty() || !removed.empty() || search_paths || clears_load_flags || needs_signature;
  }
};

// A binary that is changed, or is new in the wheel.
struct PlannedBinary {
  std::string path;    // in the new wheel
  std::string source;  // a member of the old wheel, or for a bundled library a file on the build machine
  std::array<uint8_t, 32> source_sha256{};
  bool is_bundled = false;
  bool is_stripped = false;
  std::vector<SliceEdit> slices;  // a bundled library keeps no other slices
};

// An __init__.py that has to tell Windows where DLLs are. The paths are relative to its folder.
struct DllHook {
  std::string member;
  std::set<std::string> folders;
  std::set<std::string> preloads;  // delay-loaded DLLs, which Windows does not look for in those folders
};

// A script that takes the place of a program which has moved into site-packages.
struct ProgramLauncher {
  std::string member;
  std::string program;  // relative to site-packages
};

struct RepairPlan {
  std::string file;  // the new wheel's name
  std::vector<std::string> platforms;
  std::vector<PlannedBinary> binaries;
  std::vector<DllHook> hooks;
  std::vector<ProgramLauncher> launchers;
  std::map<std::string, std::string> left_out;  // why each of these libraries is not bundled, as a clause
  std::set<std::string> trusted;                // those that nothing but --exclude vouches for
  std::vector<std::string> refusals;            // why the wheel cannot be repaired; empty if it can
};

}  // namespace wheelgate
