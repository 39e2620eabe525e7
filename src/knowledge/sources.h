#pragma once

// The table that the rules about sdists, and about files that a wheel lost, go by.

#include <map>

#include "knowledge/row.h"

namespace wheelgate {

struct SourcesTable {
  static constexpr std::string_view name = "sources";
  static SourcesTable decode(Row& row);

  std::vector<Pattern> setuptools_backends, strict_backends;
  std::vector<Pattern> makes_files, uses_libraries, renames_folders;
  std::vector<Pattern> written_by_hand, generated, templates, compiled, generators;
  NameSet outside_headers;
  std::vector<std::string> copied_modules;
  std::vector<Pattern> data, not_installed;
  // By the table of pyproject.toml, and then by the key.
  std::map<std::string, std::map<std::string, std::vector<std::string>>> types;
};

}  // namespace wheelgate
