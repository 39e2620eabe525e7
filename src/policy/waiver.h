#pragma once

#include "policy/rule.h"

namespace wheelgate {

// Accepts some findings of one rule, for a reason.
struct Waiver {
  std::string rule;
  std::vector<Condition> when;
  Filter files;
  std::vector<Pattern> values;  // none: any
  std::string reason;
  std::string expires;  // YYYY-MM-DD, the last day on which it holds; empty for never
  std::string origin;
};

// `rule` is the one that `table` names.
Waiver parse_waiver(const Tree& table, const Rule& rule);

// Matches `literal`, and the same in later builds: the part that `stable` drops becomes a star.
std::string lasting_glob(std::string_view literal, std::string_view stable);

// A [[waiver]] for just these values of one rule in one file, ready to paste.
std::string waiver_for(const std::string& rule, std::span<const Value* const> values, const Identity& identity);

}  // namespace wheelgate
