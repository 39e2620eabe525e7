#include <tuple>

#include "analysis/metadata.h"
#include "facts/applicability.h"
#include "knowledge/contents.h"

namespace wheelgate {
namespace {

using Copies = std::vector<const Member*>;

uint64_t waste_of(const Copies& copies) { return copies.front()->size * (copies.size() - 1); }

// A file inside site-packages cannot stand in for one outside, so those are not copies of each other.
std::vector<Copies> copies_that_waste(const Package& package, uint64_t least) {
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

void duplicates(const Context& context, Sink& sink) {
  const Share& limits = context.table<ContentsTable>().duplicate;
  const std::vector<Copies> wasteful = copies_that_waste(context.package, limits.least_size);
  uint64_t total = 0;
  uint64_t waste = 0;
  for (const Member& member : context.package.members) total += member.type == MemberType::file ? member.size : 0;
  for (const Copies& copies : wasteful) waste += waste_of(copies);
  // A conda package could have used links, and compresses its files together, so small copies are a choice.
  const bool is_large_share =
      context.package.format != PackageFormat::conda && waste >= total / 100 * limits.least_percent;
  if (!is_large_share && waste < limits.any_share_size) return;
  for (const Copies& copies : wasteful) {
    for (const Member* copy : std::span(copies).subspan(1)) {
      sink.add({.text = copy->path,
                .file = copies.front()->path,
                .detail = text("the same {} again", format_size(copy->size))});
    }
  }
}

const RegisterFacts duplicate_file_facts{
    {.name = "duplicate",
     .summary = "Each further copy of a file whose copies waste more than the table `contents` allows. Links are "
                "not copies.",
     .type = ValueType::path,
     .reads = Reads::contents,
     .skip = unless_one_project,
     .of_package = duplicates},
};

}  // namespace

}  // namespace wheelgate
