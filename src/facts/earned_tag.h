#pragma once

#include <string>
#include <vector>

#include "facts/fact.h"

namespace wheelgate {

// The most portable Linux tag that a package's files for one machine could carry.
struct EarnedTag {
  std::string machine;
  std::string tag;                     // plain linux_* if there is any obstacle
  std::string by_symbols;              // what it would be without the obstacles
  std::vector<std::string> obstacles;  // phrases
};

const std::vector<EarnedTag>& earned_linux_tags(const Context& context);

}  // namespace wheelgate
