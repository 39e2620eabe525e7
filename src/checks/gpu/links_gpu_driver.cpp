// Libraries that cannot be loaded on a machine with no GPU driver, where that takes the whole package down.

#include <algorithm>

#include "analysis/roles.h"
#include "facts/applicability.h"
#include "knowledge/gpu.h"
#include "loader/linkage.h"

namespace wheelgate {
namespace {

// The file names that must be there for it to load, in lower case for the sake of Windows.
std::vector<std::string> needs_of(const Member& member) {
  std::vector<std::string> names;
  for (const Binary& binary : member.binaries) {
    for (const Library& library : binary.libraries) {
      if (is_required(library)) names.push_back(lower(base_name(library.name)));
    }
  }
  return names;
}

void driver_links(const Context& context, Sink& sink) {
  const std::vector<Pattern>& drivers = context.table<GpuTable>().drivers;
  const std::vector<Pattern>& runtimes = context.table<GpuTable>().runtimes;
  std::vector<const Member*> roots;
  std::vector<const Member*> libraries;
  for (const Member& member : context.package.members) {
    if (!is_native(member) || is_exempt(context, member)) continue;
    const Role role = role_of(context, member);
    if (role == Role::module) roots.push_back(&member);
    if (role == Role::library) libraries.push_back(&member);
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
  const std::map<const Binary*, const Member*> reached = reachable_from(context, roots, true);
  for (const Member& file : context.package.members) {
    const auto slice =
        std::ranges::find_if(file.binaries, [&](const Binary& binary) { return reached.contains(&binary); });
    if (slice == file.binaries.end()) continue;
    const Member* member = &file;
    const Member* root = reached.at(&*slice);
    for (const std::string& name : needs_of(*member)) {
      if (find_match(drivers, name) == nullptr) continue;
      sink.add({.text = name,
                .file = member->path,
                .attributes = {{"loaded-by", root->path}},
                .detail = root == member ? "" : text("so {} needs it too", root->path)});
    }
  }
}

const RegisterFacts links_gpu_driver_facts{
    {.name = "linked-gpu-driver",
     .summary = "Each library of a GPU driver that an extension module links, itself or through the package's "
                "libraries; with no module, that a library links. Plug-ins and programs do not count. `loaded-by` is "
                "the file that leads there.",
     .attributes = {"loaded-by"},
     .reads = Reads::binaries,
     .skip = unless_native,
     .of_package = driver_links},
};

}  // namespace

}  // namespace wheelgate
