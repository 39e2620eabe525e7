// Files that were packed by accident: what tools leave in a working copy, and second copies.

#include <algorithm>
#include <tuple>

#include "base/text.h"
#include "facts/contents.h"

namespace wheelgate {
namespace {

struct LeftoverKind {
  std::string name;
  std::string what;
  std::vector<Pattern> paths;
};

struct Leftover {
  std::string_view path;
  const LeftoverKind* kind = nullptr;
  size_t files = 0;
};

std::vector<LeftoverKind> kinds_for_format(const Context& context) {
  std::vector<LeftoverKind> kinds;
  for (const auto& [name, row] : context.table("contents")["leftover"].entries()) {
    const std::vector<std::string> formats = row["formats"].strings();
    if (!formats.empty() && !std::ranges::contains(formats, to_string(context.package.format))) continue;
    kinds.push_back({name, row["what"].string(), patterns_of(row["paths"], GlobMode::path)});
  }
  return kinds;
}

// The outermost of `path` and its folders that is a leftover. Folders within the first `cleared` bytes are not.
Leftover find_leftover(std::span<const LeftoverKind> kinds, std::string_view path, size_t cleared) {
  for (size_t end = path.find('/', cleared);; end = path.find('/', end + 1)) {
    const std::string_view part = path.substr(0, end);
    if (part.size() < path.size()) spend(kinds.size() * (30 + part.size()));
    for (const LeftoverKind& kind : kinds) {
      if (find_match(kind.paths, part) != nullptr) return {part, &kind};
    }
    if (part.size() == path.size()) return {};
  }
}

bool is_inside(std::string_view path, std::string_view folder) {
  return path.starts_with(folder) && path.substr(folder.size()).starts_with('/');
}

void leftovers(const Context& context, Sink& sink) {
  const std::vector<LeftoverKind> kinds = kinds_for_format(context);
  const std::vector<Pattern> spared = patterns_of(context.table("contents")["kept-on-purpose"], GlobMode::path);
  std::vector<Leftover> found;
  std::string_view last_clean;
  for (const Member& member : context.package.members) {
    if (member.type == MemberType::directory) continue;
    if (context.package.format == PackageFormat::conda && member.path.starts_with("info/")) continue;
    if (found.empty() || !is_inside(member.path, found.back().path)) {
      const size_t cleared = std::ranges::mismatch(member.path, last_clean).in1 - member.path.begin();
      const Leftover leftover = find_leftover(kinds, member.path, cleared);
      if (leftover.kind == nullptr) last_clean = member.path;
      if (leftover.kind == nullptr || find_match(spared, leftover.path) != nullptr) continue;
      found.push_back(leftover);
    }
    ++found.back().files;
  }
  for (const auto& [path, kind, files] : found) {
    sink.add({.text = std::string(path),
              .file = std::string(path),
              .attributes = {{"kind", kind->name}},
              .detail = files == 1 ? kind->what : text("{}, {}", kind->what, count_of(files, "file"))});
  }
}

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
  const Tree& limits = context.table("contents")["duplicate"];
  const std::vector<Copies> wasteful = copies_that_waste(context.package, size_setting(limits["least-waste"]));
  uint64_t total = 0;
  uint64_t waste = 0;
  for (const Member& member : context.package.members) total += member.type == MemberType::file ? member.size : 0;
  for (const Copies& copies : wasteful) waste += waste_of(copies);
  // A conda package could have used links, and compresses its files together, so small copies are a choice.
  const bool is_large_share =
      context.package.format != PackageFormat::conda && waste >= total / 100 * limits["least-percent"].integer();
  if (!is_large_share && waste < size_setting(limits["any-share-waste"])) return;
  for (const Copies& copies : wasteful) {
    for (const Member* copy : std::span(copies).subspan(1)) {
      sink.add({.text = copy->path,
                .file = copies.front()->path,
                .detail = text("the same {} again", format_size(copy->size))});
    }
  }
}

const RegisterFacts registration{
    {.name = "leftover",
     .summary = "Each file or folder that a tool left in the working copy, by the table `contents`. A folder stands "
                "for all that is in it. `kind` names the table's row.",
     .type = ValueType::path,
     .attributes = {"kind"},
     .depth = Depth::listing,
     .excuse = unless_one_project,
     .of_package = leftovers},
    {.name = "duplicate",
     .summary = "Each further copy of a file whose copies waste more than the table `contents` allows. Links are "
                "not copies.",
     .type = ValueType::path,
     .reads = Reads::contents,
     .excuse = unless_one_project,
     .of_package = duplicates},
};

}  // namespace
}  // namespace wheelgate
