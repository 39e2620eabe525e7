#include "package/containers.h"

#include <algorithm>
#include <numeric>

#include "base/containment.h"
#include "base/limits.h"
#include "base/parallel.h"

namespace wheelgate {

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
  std::ranges::stable_sort(members, {}, &Member::path);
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
    }
  }
  members.resize(kept);
}

void scan_files(std::vector<Member>& members, Scanner& scanner, const std::function<Reader(size_t)>& open) {
  std::vector<size_t> order(members.size());
  std::ranges::iota(order, size_t{0});
  std::ranges::stable_sort(order, std::greater<>(), [&](size_t index) { return members[index].size; });
  parallel_for(order.size(), scanner.options().jobs, [&](size_t turn) {
    Member& member = members[order[turn]];
    try {
      const Contained contained(member.path, scanner.packed_size());
      if (Reader data = open(order[turn])) scanner.scan(member, std::move(data));
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::malformed && error.kind() != ErrorKind::unsupported) throw;
      member.problem = {Problem::Stage::archive, error.kind(), error.what()};
    }
  });
}

}  // namespace wheelgate
