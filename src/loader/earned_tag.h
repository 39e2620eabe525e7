#pragma once

#include <set>

#include "analysis/analysis.h"

namespace wheelgate {

// The most portable Linux tag that a package's files for one machine could carry.
struct EarnedTag {
  Machine machine = Machine::unknown;
  std::string tag;                     // plain linux_* if there is any obstacle
  std::string by_symbols;              // what it would be without the obstacles
  std::vector<std::string> obstacles;  // phrases
};

const std::vector<EarnedTag>& earned_linux_tags(const Analysis& analysis);
// The same, if the libraries of these names need not be bundled.
std::vector<EarnedTag> earned_linux_tags(const Analysis& analysis, const std::set<std::string>& spared);

// The same for macOS: one tag for each machine, or one for both of universal2.
const std::vector<std::string>& earned_macos_tags(const Analysis& analysis);

// The oldest macOS that a stated minimum means. Old tools call macOS 11 "10.16", and no arm64 Mac runs anything older.
DottedVersion effective_macos(const DottedVersion& version, Machine machine);
// From macOS 11 on, installers know no minor version.
std::string macos_tag(const DottedVersion& version, std::string_view architecture);

}  // namespace wheelgate
