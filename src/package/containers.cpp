#include "package/containers.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "base/limits.h"
#include "base/parallel.h"

namespace wheelgate {
namespace {

// A member is large, so each is moved only once, when its place is known.
void sort_by_path(std::vector<Member>& members) {
  std::vector<std::pair<std::string_view, size_t>> order;
  order.reserve(members.size());
  for (const Member& member : members) order.emplace_back(member.path, order.size());
  std::ranges::stable_sort(order, {}, [](const auto& entry) { return entry.first; });
  for (size_t start = 0; start < order.size(); ++start) {
    if (order[start].second == start) continue;
    Member first = std::move(members[start]);
    size_t at = start;
    for (; order[at].second != start; at = std::exchange(order[at].second, at)) {
      members[at] = std::move(members[order[at].second]);
    }
    members[at] = std::move(first);
    order[at].second = at;
  }
}

}  // namespace

std::string member_path(std::string_view name) {
  while (name.starts_with("./")) name.remove_prefix(2);
  while (name.ends_with('/')) name.remove_suffix(1);
  return std::string(name == "." ? "" : name);
}

std::string read_whole(Reader reader) {
  std::string whole;
  Chunks chunks = chunks_of(std::move(reader), 0);
  for (std::string_view chunk = chunks(); !chunk.empty(); chunk = chunks()) whole += chunk;
  return whole;
}

void settle_members(Package& package) {
  std::vector<Member>& members = package.members;
  sort_by_path(members);
  size_t kept = 0;
  for (size_t i = 0; i < members.size(); ++i) {
    Member& member = members[i];
    if (i + 1 == members.size() || members[i + 1].path != member.path) {
      if (kept != i) members[kept] = std::move(member);
      ++kept;
      continue;
    }
    const Member& later = members[i + 1];
    if (member.problem && member.problem->stage == Problem::Stage::archive &&
        member.problem->kind == ErrorKind::malformed) {
      package.flaws.push_back({Flaw::Kind::corrupt, member.path, "damaged-member", member.problem->message});
    }
    if (member.sha256 != later.sha256 || member.link_target != later.link_target) {
      package.flaws.push_back({Flaw::Kind::ambiguous, member.path, "duplicate-name",
                               "two entries with different contents have this name; the last was audited"});
      keep_remnant(std::move(member), "in an earlier entry of that name", package.remnants);
    }
  }
  members.resize(kept);
}

void scan_files(std::vector<Member>& members, Scanner& scanner, const std::function<Reader(size_t)>& open) {
  std::vector<size_t> order(members.size());
  std::iota(order.begin(), order.end(), size_t{0});
  // Largest first, so that no thread is left with a long one at the end. Small ones are read in the order of the file.
  constexpr uint64_t small = 64 << 10;
  const auto rest = std::ranges::stable_partition(order, [&](size_t index) { return members[index].size > small; });
  std::ranges::stable_sort(order.begin(), rest.begin(), std::greater<>(),
                           [&](size_t index) { return members[index].size; });
  parallel_for(order.size(), [&](size_t turn) {
    Member& member = members[order[turn]];
    if (!scanner.options().wants(member)) return;
    try {
      if (Reader data = open(order[turn])) scanner.scan(member, std::move(data));
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::malformed && error.kind() != ErrorKind::unsupported) throw;
      member.problem = {Problem::Stage::archive, error.kind(), error.what()};
    }
  });
}

}  // namespace wheelgate
