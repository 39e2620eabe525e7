#include <algorithm>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "base/limits.h"
#include "checks/archive/file_systems.h"

namespace wheelgate {
namespace {

// Latin, Greek and Cyrillic capitals, all of which take two bytes in UTF-8.
uint32_t to_small_letter(uint32_t c) {
  const auto within = [c](uint32_t first, uint32_t last) { return c >= first && c <= last; };
  if ((within(0xC0, 0xDE) && c != 0xD7) || within(0x391, 0x3AB) || within(0x410, 0x42F)) return c + 0x20;
  if (within(0x400, 0x40F)) return c + 0x50;
  if (within(0x100, 0x12F) || within(0x132, 0x137) || within(0x14A, 0x177)) return c | 1;
  return within(0x139, 0x148) || within(0x179, 0x17E) ? c + (c & 1) : c;
}

std::string fold_case(std::string_view name) {
  std::string folded = lower(name);
  for (size_t i = 0; i + 1 < folded.size(); ++i) {
    if ((folded[i] & 0xE0) != 0xC0 || (folded[i + 1] & 0xC0) != 0x80) continue;
    const uint32_t small = to_small_letter((folded[i] & 0x1F) << 6 | (folded[i + 1] & 0x3F));
    folded[i] = static_cast<char>(0xC0 | small >> 6);
    folded[i + 1] = static_cast<char>(0x80 | (small & 0x3F));
  }
  return folded;
}

// A name in a file system that folds case, and the member that made it.
struct Node {
  size_t id = 0;
  std::string_view spelling;
  const Member* member = nullptr;
  bool is_folder = false;
  bool is_reported = false;
};

// Of two names that differ only in case, one has a capital. These are such names, folded.
std::unordered_set<std::string> names_with_capitals(const Package& package) {
  std::unordered_set<std::string> names;
  for (const Member& member : package.members) {
    if (fold_case(member.path) == member.path) continue;
    for (const std::string_view name : destination(package, member)) {
      std::string folded = fold_case(name);
      if (folded != name) names.insert(std::move(folded));
    }
  }
  return names;
}

void case_collisions(const Context& context, Sink& sink) {
  const FileSystems claims = file_systems_of(context.package);
  const bool folds = claims.windows || claims.apple;
  std::unordered_map<std::string, Node> nodes;
  uint64_t folders = 0;
  const std::unordered_set<std::string> doubtful = names_with_capitals(context.package);
  const auto is_doubtful = [&](std::string_view name) { return doubtful.contains(fold_case(name)); };
  for (const Member& member : context.package.members) {
    const std::vector<std::string_view> names = destination(context.package, member);
    if (std::ranges::none_of(names, is_doubtful)) continue;
    size_t parent = 0;
    bool is_respelled = false;
    for (const std::string_view& name : names) {
      const bool is_folder = &name != &names.back() || member.type == MemberType::directory;
      const Node own{nodes.size() + 1, name, &member, is_folder};
      const auto [found, is_new] = nodes.try_emplace(std::to_string(parent) + '/' + fold_case(name), own);
      if (is_new && is_folder) enforce(Limit::members, ++folders, "the number of folders");
      Node& node = found->second;
      parent = node.id;
      is_respelled |= node.spelling != name;
      const std::string& other = node.member->path;
      if (node.member == &member || !is_respelled) continue;
      if (!is_folder && !node.is_folder) {
        const bool differs = !is_same_content(member, *node.member);
        add(sink, member.path,
            {other, differs ? "one overwrites the other" : "the contents are the same", folds && differs});
      } else if (node.spelling != name && !std::exchange(node.is_reported, true)) {
        const bool merges = is_folder && node.is_folder;
        add(sink, member.path,
            {other, text("'{}' and '{}' {}", name, node.spelling, merges ? "become one folder" : "cannot both be made"),
             folds && !merges});
      }
    }
  }
}

const RegisterFacts case_collision_facts{
    {.name = "case-twin",
     .summary = "For a member, an earlier one whose path or folder differs from its own only in case. `hurts` is `yes` "
                "if a file is lost on a system that the package claims, else `no`.",
     .type = ValueType::path,
     .attributes = {"hurts"},
     .reads = Reads::contents,
     .skip = unless_to_be_unpacked,
     .of_package = case_collisions},
};

}  // namespace

}  // namespace wheelgate
