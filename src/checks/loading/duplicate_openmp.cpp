#include <algorithm>

#include "facts/applicability.h"
#include "loader/graph.h"

namespace wheelgate {
namespace {

// The OpenMP runtimes that the package's modules and their dependencies' load, each with a file that shows it.
void duplicate_openmp(const Context& context, Sink& sink) {
  const LoadGraph& graph = load_graph(context);
  const Installation& installation = *graph.installation;
  const std::vector<Object>& objects = installation.objects();
  const NameSet& is_openmp = context.table<LibrariesTable>().openmp;
  std::map<std::string, int> runtimes;  // by what the loader knows it by
  for (int object = 0; object < std::ssize(objects); ++object) {
    for (size_t need = 0; need < graph.links[object].size() && graph.is_loaded_by_python[object]; ++need) {
      const Link& link = graph.links[object][need];
      const std::string& name = objects[object].binary->libraries[need].name;
      if (link.resolution == Resolution::missing || !is_openmp.contains(lower(base_name(name)))) continue;
      std::string identity = installation.layout.key(base_name(name));
      if (link.target >= 0) {
        const Object& runtime = objects[link.target];
        const bool goes_by_name = runtime.loader == Loader::windows || runtime.binary->soname.empty();
        identity = goes_by_name ? installation.layout.key(runtime.node->name) : runtime.binary->soname;
        if (runtime.loader == Loader::dyld && !identity.starts_with("@rpath")) identity = runtime.path();
      }
      runtimes.try_emplace(identity.starts_with("@rpath") ? std::string(base_name(identity)) : identity, object);
    }
  }
  if (runtimes.size() < 2) return;
  const auto own = std::ranges::find_if(runtimes, [&](const auto& entry) { return installation.is_own(entry.second); });
  if (own == runtimes.end()) return;
  for (const auto& [name, user] : runtimes) {
    const bool is_own = installation.is_own(user);
    sink.add({.text = std::string(base_name(name)),
              .file = objects[is_own ? user : own->second].path(),
              .detail = is_own
                            ? text("is one of {} runtimes in the process", runtimes.size())
                            : text("is loaded by {} of {}", objects[user].path(), objects[user].node->package->name)});
  }
}

const RegisterFacts duplicate_openmp_facts{
    {.name = "duplicate-openmp",
     .summary = "Each OpenMP runtime, if importing the package and its dependencies loads more than one.",
     .reads = Reads::loading,
     .skip = unless_something_loads,
     .of_package = duplicate_openmp},
};

}  // namespace

}  // namespace wheelgate
