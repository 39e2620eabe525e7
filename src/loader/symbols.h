#pragma once

// Binds each import as the loader would, wherever enough is among the inputs to tell.

#include "loader/graph.h"

namespace wheelgate {

struct SymbolFault {
  enum class Kind { unresolved, underlinked };
  Kind kind = Kind::unresolved;
  int object = -1;
  Symbol symbol;
  std::optional<Mitigation> mitigation;
  std::string detail;
  std::string_view cause;  // as the fact `unresolved-symbol` has it
  std::string library;     // the one that defines the symbol, or should
};

// Imports that name their library: those of PE, those of Mach-O's two-level namespace, and ELF's version needs.
std::vector<SymbolFault> check_bound_imports(const LoadGraph& graph);
// Imports that the first loaded file to define them satisfies: ELF's, and Mach-O's flat ones.
std::vector<SymbolFault> check_flat_imports(const LoadGraph& graph);

// The file that a PE forwarder, "DLL.name" or "DLL.#ordinal", leads to.
std::string forwarded_dll(std::string_view forwarder);

// The link for the library of that name, or null.
const Link* link_named(const LoadGraph& graph, int object, std::string_view library);
// Whether one of the audited package's own binaries leads to it.
bool is_loaded_by_package(const LoadGraph& graph, int object);

}  // namespace wheelgate
