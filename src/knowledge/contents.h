#pragma once

// The tables that the rules about a package's files go by.

#include "knowledge/binaries.h"
#include "secrets/table.h"

namespace wheelgate {

struct LeftoverKind {
  std::string name;
  std::string what;
  std::vector<std::string> formats;  // none: all
  std::vector<Pattern> paths;
};

struct ContentsTable {
  static constexpr std::string_view name = "contents";
  static ContentsTable decode(Row& row);

  std::vector<Pattern> sample_paths;
  std::vector<Pattern> kept_on_purpose;
  std::vector<Pattern> sourced_scripts;
  std::vector<LeftoverKind> leftovers;
  Share duplicate;
  struct {
    std::vector<Pattern> development_requirements, implied_depends, default_builds, names, descriptions;
  } metapackage;
  struct {
    std::vector<Pattern> spared_files, system_paths, system_interpreters;
  } build_path;
};

struct SecretsTable {
  static constexpr std::string_view name = "secrets";
  static SecretsTable decode(Row& row);

  std::vector<Pattern> test_tool_classifiers;
  std::vector<Pattern> system_files;
  std::vector<Pattern> bundled_files;
  std::vector<Pattern> self_testing;
  std::shared_ptr<const SecretTable> search;
};

struct OverviewTable {
  static constexpr std::string_view name = "overview";
  static OverviewTable decode(Row& row);

  // Each has a `title` and the keys of a query, which only the rule language can decode.
  std::span<const Tree> diff;
};

}  // namespace wheelgate
