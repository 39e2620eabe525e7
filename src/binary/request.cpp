#include "binary/request.h"

#include <algorithm>

#include "base/demangle.h"

namespace wheelgate {

Request::Request(const ScanPlan& plan, std::string_view path, Release release)
    : wants_signature_(plan.verify_signatures), release_(std::move(release)) {
  for (const Probe& probe : plan.strings) {
    if (!probe.files.matches(path)) continue;
    if (probe.patterns.empty()) strings_.emplace_back("*");
    strings_.insert(strings_.end(), probe.patterns.begin(), probe.patterns.end());
  }
  for (const Probe& probe : plan.symbols) {
    if (!probe.files.matches(path)) continue;
    if (probe.patterns.empty()) symbol_needles_.emplace_back();
    for (const Pattern& pattern : probe.patterns) {
      std::string needle = mangled_needle(pattern);
      if (!std::ranges::contains(symbol_needles_, needle)) symbol_needles_.push_back(std::move(needle));
    }
  }
}

bool Request::wants_symbol(std::string_view raw) const {
  return std::ranges::any_of(symbol_needles_, [&](const std::string& needle) { return raw.contains(needle); });
}

void Request::release(std::string_view stretch) const {
  if (release_) release_(stretch);
}

}  // namespace wheelgate
