#pragma once

// The tables that the rules about binaries go by.

#include <map>

#include "knowledge/row.h"
#include "model/machine.h"
#include "model/version_range.h"

namespace wheelgate {

// What a word in a path says that a file is for.
struct PlatformWord {
  std::string key;  // the name of a machine or of a format
  bool is_format = false;
  bool is_clear = false;  // it can mean nothing else
};

// The lower-case runs of letters and digits, of which x86_64 is one.
std::vector<std::string> words_of_path(std::string_view path);

// A threshold for a part of a whole. The part counts from `least_size` and `least_percent`, or from `any_share_size`.
struct Share {
  uint64_t least_size = 0;
  uint64_t least_percent = 0;
  uint64_t any_share_size = 0;

  bool counts(uint64_t part, uint64_t whole) const {
    return part >= any_share_size || (part >= least_size && part >= whole / 100 * least_percent);
  }
};

struct BinariesTable {
  static constexpr std::string_view name = "binaries";
  static BinariesTable decode(Row& row);

  std::vector<Pattern> launchers;
  std::vector<Pattern> sysroots;
  std::vector<Pattern> samples;
  std::vector<Pattern> test_data;
  std::vector<Pattern> cxx_runtimes;
  std::vector<Pattern> routine_copies;
  std::vector<Pattern> system_rpaths;
  std::vector<Pattern> cpu_variants;
  std::vector<Pattern> processor_queries;
  std::vector<Pattern> arm_processor_queries;
  std::multimap<std::string, PlatformWord> platform_words;
  Share debug;
  Share much_debug;
  uint64_t symbol_table_size = 0;
};

struct PlatformsTable {
  static constexpr std::string_view name = "platforms";
  static PlatformsTable decode(Row& row);

  DottedVersion oldest_macos;
  DottedVersion conda_glibc;
  uint64_t x86_64_level = 1;
  bool has_sve = false;
  DottedVersion macos_with_avx2;
  std::map<DottedVersion, NameSet> macos_symbols;
  uint64_t page_size = 0;
  uint64_t android_page_size = 0;
  std::map<Machine, uint64_t> page_sizes;
};

struct VcRuntimeTable {
  static constexpr std::string_view name = "vc-runtime";
  static VcRuntimeTable decode(Row& row);

  std::vector<Pattern> debug;
  std::vector<Pattern> debug_builds;
  std::vector<Pattern> redistributable;
  std::vector<Pattern> stateful;
  std::vector<Pattern> providers;
  std::map<std::string, VersionRange, std::less<>> with_python;  // by DLL: the Pythons that bring it
};

struct LibstdcxxTable {
  static constexpr std::string_view name = "libstdcxx";
  static LibstdcxxTable decode(Row& row);

  NameSet symbols;
};

}  // namespace wheelgate
