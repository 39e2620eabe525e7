#include "analysis/copies.h"

#include <algorithm>
#include <tuple>

#include "analysis/metadata.h"
#include "knowledge/contents.h"

namespace wheelgate {

// A file inside site-packages cannot stand in for one outside, so those are not copies of each other.
std::vector<Copies> wasteful_copies(const Analysis& analysis) {
  const Package& package = analysis.package;
  const uint64_t least = analysis.table<ContentsTable>().duplicate.least_size;
  using Hash = decltype(Member::sha256);
  std::vector<std::tuple<Hash, bool, const Member*>> by_content;
  for (const Member& member : package.members) {
    if (member.type != MemberType::file || member.problem || member.sha256 == Hash{}) continue;
    if (!is_package_metadata(package, member))
      by_content.emplace_back(member.sha256, member.site_path.empty(), &member);
  }
  std::ranges::sort(by_content);
  std::vector<Copies> wasteful;
  Copies copies;
  for (size_t i = 0; i < by_content.size(); ++i) {
    const auto& [hash, is_outside, member] = by_content[i];
    copies.push_back(member);
    if (i + 1 < by_content.size() && get<0>(by_content[i + 1]) == hash && get<1>(by_content[i + 1]) == is_outside)
      continue;
    if (copies.size() > 1 && waste_of(copies) >= std::max<uint64_t>(least, 1)) wasteful.push_back(copies);
    copies.clear();
  }
  return wasteful;
}

}  // namespace wheelgate
