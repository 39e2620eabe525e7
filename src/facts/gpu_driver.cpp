// Libraries that cannot be loaded on a machine with no GPU driver, where that takes the whole package down.

#include <algorithm>
#include <deque>
#include <set>

#include "base/text.h"
#include "facts/binary_role.h"
#include "facts/contents.h"

namespace wheelgate {
namespace {

// The file names that must be there for it to load, in lower case for the sake of Windows.
std::vector<std::string> needs_of(const Member& member) {
  std::vector<std::string> names;
  for (const Binary& binary : member.binaries) {
    for (const Library& library : binary.libraries) {
      if (library.kind == LibraryKind::weak || library.kind == LibraryKind::delay) continue;
      names.push_back(lower(base_name(library.name)));
    }
  }
  return names;
}

// For each library that `roots` lead to, the root that does.
std::map<const Member*, const Member*> reached_from(std::span<const Member* const> roots,
                                                    std::span<const Member* const> libraries) {
  std::multimap<std::string, const Member*> unreached;
  for (const Member* library : libraries) {
    unreached.emplace(lower(base_name(library->path)), library);
    unreached.emplace(lower(base_name(library->binaries.front().soname)), library);
  }
  std::map<const Member*, const Member*> reached;
  for (const Member* root : roots) reached.emplace(root, root);
  for (std::deque<const Member*> queue(roots.begin(), roots.end()); !queue.empty(); queue.pop_front()) {
    for (const std::string& name : needs_of(*queue.front())) {
      while (const auto found = unreached.extract(name)) {
        if (reached.emplace(found.mapped(), reached.at(queue.front())).second) queue.push_back(found.mapped());
      }
    }
  }
  return reached;
}

void driver_links(const Context& context, Sink& sink) {
  const std::vector<Pattern> drivers = patterns_of(context.table("gpu")["drivers"]);
  const std::vector<Pattern> runtimes = patterns_of(context.table("gpu")["runtimes"]);
  std::vector<const Member*> roots;
  std::vector<const Member*> libraries;
  for (const Member& member : context.package.members) {
    if (!is_native(member)) continue;
    const BinaryRole role = role_of(context, member);
    if (role == BinaryRole::module) roots.push_back(&member);
    if (role == BinaryRole::library) libraries.push_back(&member);
  }
  // A library that nothing leads to is a plug-in, which is the right place for the driver. With no extension module
  // to start from, the sign of that is another library that uses the GPU's runtime and does without the driver.
  if (roots.empty()) {
    for (const Member* library : libraries) {
      const std::vector<std::string> needs = needs_of(*library);
      const auto links = [&](const std::vector<Pattern>& patterns) {
        return std::ranges::any_of(needs, [&](const std::string& name) { return find_match(patterns, name); });
      };
      if (links(runtimes) && !links(drivers)) roots.push_back(library);
    }
  }
  if (roots.empty()) roots = libraries;
  for (const auto& [member, root] : reached_from(roots, libraries)) {
    for (const std::string& name : needs_of(*member)) {
      if (find_match(drivers, name) == nullptr) continue;
      sink.add({.text = name,
                .file = member->path,
                .attributes = {{"loaded-by", root->path}},
                .detail = root == member ? "" : text("so {} needs it too", root->path)});
    }
  }
}

const RegisterFacts registration{
    {.name = "linked-gpu-driver",
     .summary = "Each library of a GPU driver that an extension module links, itself or through the package's "
                "libraries; with no module, that a library links. Plug-ins and programs do not count. `loaded-by` is "
                "the file that leads there.",
     .attributes = {"loaded-by"},
     .reads = Reads::binaries,
     .excuse = unless_native,
     .of_package = driver_links},
};

}  // namespace
}  // namespace wheelgate
