#pragma once

// Follows each library that the wheel's binaries name, through the wheel and on through the build machine.

#include "loader/graph.h"
#include "repair/settings.h"

namespace wheelgate {

struct Need {
  enum class Kind {
    missing,
    provided,   // the system has it
    found,      // the loader finds it among the installed files
    misplaced,  // it is installed, but the loader has to be told where
    bundled,
    removed,
    left_out,
    trusted,  // left out only because the user says so
  };
  Library library;
  bool is_forwarded = false;  // a PE export leads to it, and no import
  Kind kind = Kind::missing;
  int target = -1;   // among the traced files
  std::string note;  // why it is left out, or where it was looked for

  bool is_mended() const { return kind == Kind::misplaced || kind == Kind::bundled; }
};

// One slice of a file.
struct TracedFile {
  const Binary* binary = nullptr;
  const Node* node = nullptr;           // null for a file of the build machine
  const MachineFile* source = nullptr;  // null for any other
  std::string origin;                   // the folder in which the build machine's loader finds it
  std::string name;                     // what it was first asked for as, without a folder
  bool is_traced = false;               // it is or will be in the wheel, and something may load it
  bool is_in_program = false;
  std::vector<Need> needs;

  const Member& member() const { return source != nullptr ? source->member : *node->member; }
};

struct Trace {
  std::deque<TracedFile> files;  // the objects of the load graph, and then the libraries to bundle
  std::vector<int> entries;
};

Trace trace_libraries(const Analysis& analysis, const RepairSettings& settings, const BuildMachine& machine);

// Whether a library, named as a binary names it, matches one of the user's globs.
bool is_listed(std::span<const std::string> globs, std::string_view name, BinaryFormat format);

}  // namespace wheelgate
