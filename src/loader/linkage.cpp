#include "loader/linkage.h"

#include "analysis/extensions.h"
#include "loader/judge.h"

namespace wheelgate {
namespace {

using Edges = std::unordered_map<const Binary*, std::vector<Linked>>;

struct Linkage {
  Edges linked;
  Edges dependents;
};

Linkage find_linkage(const Analysis& analysis) {
  Linkage linkage;
  const LoadGraph& graph = load_graph(analysis);
  const Installation& installation = *graph.installation;
  for (int index = 0; index < std::ssize(installation.objects()); ++index) {
    const Object& object = installation.objects()[index];
    for (size_t need = 0; need < object.needs.size() && installation.is_own(index); ++need) {
      const Library& library = object.binary->libraries[need];
      const Link link = graph.links[index].empty() ? Link() : graph.links[index][need];
      const int target = link.target >= 0 ? link.target : misplaced_copy(installation, object, library.name);
      if (target < 0 || target == index || !installation.is_own(target)) continue;
      const Object& provider = installation.objects()[target];
      linkage.linked[object.binary].push_back({&library, provider.node->member, provider.binary});
      linkage.dependents[provider.binary].push_back({&library, object.node->member, object.binary});
    }
  }
  return linkage;
}

std::span<const Linked> edges_from(const Edges& edges, const Binary& binary) {
  const auto found = edges.find(&binary);
  return found == edges.end() ? std::span<const Linked>() : found->second;
}

using Reached = std::map<const Binary*, const Member*>;

void extend(const Analysis& analysis, std::deque<const Binary*> queue, bool only_required, Reached& reached) {
  for (; !queue.empty(); queue.pop_front()) {
    for (const Linked& next : linked_by(analysis, *queue.front())) {
      if (only_required && !is_required(*next.library)) continue;
      if (reached.emplace(next.binary, reached.at(queue.front())).second) queue.push_back(next.binary);
    }
  }
}

Reached find_loaded_by_import(const Analysis& analysis) {
  Reached reached;
  std::deque<const Binary*> modules;
  for (const Member& member : analysis.package.members) {
    for (const Binary& binary : member.binaries) {
      if (is_importable(analysis, binary)) reached[modules.emplace_back(&binary)] = &member;
    }
  }
  extend(analysis, std::move(modules), false, reached);
  return reached;
}

}  // namespace

std::span<const Linked> linked_by(const Analysis& analysis, const Binary& binary) {
  return edges_from(analysis.shared<find_linkage>().linked, binary);
}

std::span<const Linked> dependents_of(const Analysis& analysis, const Binary& binary) {
  return edges_from(analysis.shared<find_linkage>().dependents, binary);
}

Reached reachable_from(const Analysis& analysis, std::span<const Member* const> roots, bool only_required) {
  Reached reached;
  std::deque<const Binary*> slices;
  for (const Member* root : roots) {
    for (const Binary& binary : root->binaries) reached[slices.emplace_back(&binary)] = root;
  }
  extend(analysis, std::move(slices), only_required, reached);
  return reached;
}

bool is_loaded_by_import(const Analysis& analysis, const Binary& binary) {
  return analysis.shared<find_loaded_by_import>().contains(&binary);
}

}  // namespace wheelgate
