#pragma once

#include <compare>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/version_number.h"

namespace wheelgate {

// A conda package's version: [N!]PARTS[+PARTS], where "." or "_" separates parts and each part is runs of digits and
// of letters. Unlike in PEP 440, any word may appear: dev < other words < numbers < post, and what is missing is 0.
struct CondaVersion {
  struct Run {
    enum class Kind { dev, word, number, post };
    Kind kind = Kind::number;
    std::string word;
    VersionNumber number;
    auto operator<=>(const Run&) const = default;
  };
  using Part = std::vector<Run>;

  std::vector<Part> parts;  // the first is the epoch
  std::vector<Part> local;

  // What "PREFIX.*" asks.
  bool starts_with(const CondaVersion& prefix) const;
  std::weak_ordering operator<=>(const CondaVersion& other) const;
  bool operator==(const CondaVersion& other) const { return (*this <=> other) == 0; }
};

std::optional<CondaVersion> parse_conda_version(std::string_view source);

}  // namespace wheelgate
