#pragma once

#include "loader/graph.h"

namespace wheelgate {

// What a process defines apart from the libraries that are among the inputs: the C library, and Python.
struct ProcessSymbol {
  bool is_defined = false;
  // If it is not: the system library that has it, and what else there is to say, as a phrase about the symbol.
  std::string_view library;
  std::string explanation;
};

// For an import of that object which carries no version.
ProcessSymbol find_in_process(const LoadGraph& graph, int object, std::string_view name);

// The same for one release of glibc. An empty one stands for the newest.
ProcessSymbol find_in_glibc(const Analysis& analysis, const DottedVersion& release, std::string_view name);
bool is_in_musl(const Analysis& analysis, const Binary& importer, std::string_view name);

}  // namespace wheelgate
