#pragma once

// The tables about metadata, installers and indexes.

#include <map>

#include "knowledge/row.h"

namespace wheelgate {

struct MetadataField {
  std::string name;
  DottedVersion since;
  bool may_repeat = false;
};

struct ZipOddity {
  std::map<std::string, std::string> objections;  // by reader: what it does, as a phrase
  bool matters_in_any_zip = false;
};

struct CoreMetadataTable {
  static constexpr std::string_view name = "core-metadata";
  static CoreMetadataTable decode(Row& row);

  std::vector<std::string> versions;
  std::vector<std::string_view> licences;
  std::vector<std::string_view> exceptions;
  std::map<std::string, MetadataField> fields;  // by name in lower case
};

struct PypiTable {
  static constexpr std::string_view name = "pypi";
  static PypiTable decode(Row& row);

  uint64_t file_size = 0;
  uint64_t project_size = 0;
  uint64_t any_ratio_up_to = 0;
  uint64_t compression_ratio = 0;
  uint64_t wheel_name_length = 0;
  uint64_t summary_length = 0;
  uint64_t label_length = 0;
  std::vector<std::string> metadata_versions;
  std::vector<std::string> reserved_domains;
  std::vector<std::string> new_classifiers;
  std::vector<Pattern> platforms;
};

struct ClassifiersTable {
  static constexpr std::string_view name = "classifiers";
  static ClassifiersTable decode(Row& row);

  std::vector<std::string_view> current;
  std::map<std::string, std::vector<std::string>> deprecated;  // each with its successors
};

struct ZipReadersTable {
  static constexpr std::string_view name = "zip-readers";
  static ZipReadersTable decode(Row& row);

  std::map<std::string, ZipOddity> oddities;  // by Flaw::code
};

struct WheelMatrixTable {
  static constexpr std::string_view name = "wheel-matrix";
  static WheelMatrixTable decode(Row& row);

  std::vector<std::string> pythons;
  std::vector<std::string> platforms;
  std::vector<Pattern> exceptions;
  std::vector<Pattern> never_built;
};

struct OpenClaimsTable {
  static constexpr std::string_view name = "open-claims";
  static OpenClaimsTable decode(Row& row);

  std::vector<std::string> platforms;
  std::vector<std::string> subdirs;
  std::vector<std::string> pythons;
};

}  // namespace wheelgate
