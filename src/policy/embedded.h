#pragma once

#include "policy/packed_tree.h"

namespace wheelgate {

extern const std::string_view program_version;

struct EmbeddedFile {
  std::string_view name;  // relative to rules/
  std::string_view packed;
  std::string_view packed_tests;  // empty if it has none

  // All but its [[test]] tables, which are most of a rule's file and of no use to an audit.
  Tree document() const { return unpack(packed); }
  Tree tests() const { return packed_tests.empty() ? Tree::list() : unpack(packed_tests); }
  Tree unpack(std::string_view part) const { return unpack_tree(part, "rules/" + std::string(name)); }
};

// The files under rules/, compiled in by cmake/EmbedRules.cmake and sorted by name.
std::span<const EmbeddedFile> embedded_files();

}  // namespace wheelgate
