#include "base/effort.h"
#include "facts/applicability.h"
#include "knowledge/contents.h"

namespace wheelgate {
namespace {

struct Leftover {
  std::string_view path;
  const LeftoverKind* kind = nullptr;
  size_t files = 0;
};

std::vector<LeftoverKind> kinds_for_format(const Context& context) {
  std::vector<LeftoverKind> kinds = context.table<ContentsTable>().leftovers;
  std::erase_if(kinds, [&](const LeftoverKind& kind) {
    return !kind.formats.empty() && !std::ranges::contains(kind.formats, to_string(context.package.format));
  });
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
  const std::vector<Pattern>& spared = context.table<ContentsTable>().kept_on_purpose;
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

const RegisterFacts stray_file_facts{
    {.name = "leftover",
     .summary = "Each file or folder that a tool left in the working copy, by the table `contents`. A folder stands "
                "for all that is in it. `kind` names the table's row.",
     .type = ValueType::path,
     .attributes = {"kind"},
     .depth = Depth::listing,
     .skip = unless_one_project,
     .of_package = leftovers},
};

}  // namespace

}  // namespace wheelgate
