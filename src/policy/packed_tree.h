#pragma once

// The form in which the built-in rules and tables are compiled in. Parsing their TOML would be a fifth of a small
// audit. It never leaves the program, so it has no version, and its reader trusts it.

#include "base/tree.h"

namespace wheelgate {

// Of each node's origin, only the line is kept.
std::string pack_tree(const Tree& tree);
Tree unpack_tree(std::string_view packed, const std::string& file);

}  // namespace wheelgate
