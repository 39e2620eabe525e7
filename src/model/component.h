#pragma once

// What a scan looks for to tell which projects' code a binary holds, and what it finds. rules/data/components.toml
// gives the meaning of both.

#include <string>
#include <string_view>
#include <unordered_set>
#include <vector>

#include "base/error.h"
#include "base/needles.h"
#include "base/pattern.h"

namespace wheelgate {

struct ComponentSignatures {
  // Strings that are too plain to look for everywhere. They are wanted in files that hold one of the `banners`.
  struct LoneStrings {
    std::vector<Pattern> banners;
    Pattern pattern;
  };

  std::vector<Pattern> banners;  // each has a needle
  NeedleSet needles;
  std::vector<LoneStrings> lone_strings;
  std::unordered_set<std::string_view> symbols;  // all that are wanted
  std::unordered_set<std::string_view> markers;  // those of them that state no version
};

// An entry of a list that a compiler or a distribution has put into a binary.
struct RecordedComponent {
  enum class Source { cargo_auditable, go_build_info, package_note, debug_link };
  Source source = Source::cargo_auditable;
  std::string name;  // empty for a debug link
  std::string version;
  // The type and namespace of its package URL, such as "cargo" or "rpm/fedora"; empty if it was not published.
  std::string ecosystem;
};

struct RecordFault {
  std::string section;
  ErrorKind kind = ErrorKind::malformed;
  std::string message;
};

struct ComponentTraces {
  // One text or number that a function returns, stores or refers to, or that a variable holds.
  struct SymbolValue {
    std::string symbol;
    std::string value;
    bool is_number = false;
  };

  std::vector<std::string> strings;  // banners and lone strings, each once
  std::vector<std::string> markers;  // functions
  std::vector<SymbolValue> values;
  std::vector<RecordedComponent> recorded;
  std::vector<RecordFault> faults;
};

}  // namespace wheelgate
