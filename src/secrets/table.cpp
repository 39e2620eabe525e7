#include "secrets/table.h"

#include <algorithm>
#include <set>

namespace wheelgate {
namespace {

// With a NUL between its characters, it is found in either byte order.
std::string widened(std::string_view needle) {
  std::string wide;
  for (const char c : needle) wide.append({c, '\0'});
  wide.pop_back();
  return wide;
}

}  // namespace

SecretTable::SecretTable(std::vector<SecretKind> all_kinds) : kinds(std::move(all_kinds)) {
  std::set<std::string> words{"PRIVATE KEY"};
  for (const SecretKind& kind : kinds) {
    if (!kind.files.empty()) continue;
    if (kind.is_in_urls) words.insert("://");
    for (const Pattern& pattern : kind.patterns) words.insert(pattern.needle());
  }
  lacks_needle = words.erase("") > 0;
  std::vector<std::string> all(words.begin(), words.end());
  needles = NeedleSet(all);
  for (const std::string& word : words) all.push_back(widened(word));
  needles_with_utf16 = NeedleSet(all);
}

std::vector<const SecretKind*> SecretTable::kinds_for(std::string_view path) const {
  std::vector<const SecretKind*> found;
  for (const SecretKind& kind : kinds) {
    if (find_match(kind.files, path) != nullptr) found.push_back(&kind);
  }
  return found;
}

const SecretKind* SecretTable::find(std::string_view name) const {
  const auto found = std::ranges::find(kinds, name, &SecretKind::name);
  return found == kinds.end() ? nullptr : &*found;
}

}  // namespace wheelgate
