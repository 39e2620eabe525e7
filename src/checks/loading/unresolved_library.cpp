#include <tuple>

#include "analysis/bundled.h"
#include "facts/applicability.h"
#include "loader/graph.h"

namespace wheelgate {
namespace {

// A toolkit's desktop library is named by a hundred files, so a warning is given once, for the first of them.
void unresolved_libraries(const Context& context, Sink& sink) {
  const LoadGraph& graph = load_graph(context);
  const std::vector<Object>& objects = graph.installation->objects();
  std::set<std::tuple<const Node*, std::string_view, bool>> seen;
  std::map<std::string_view, std::pair<Value, size_t>> warnings;
  each_link(graph, [&](int /*object*/, const Library& library, const Link& link) {
    if (!link.fault) return;
    const Object& blamed = objects[link.fault->blamed];
    if (!seen.emplace(blamed.node, library.name, link.fault->mitigation.has_value()).second) return;
    Value value{.text = library.name,
                .file = blamed.path(),
                .mitigation = link.fault->mitigation,
                .attributes = link.fault->attributes,
                .detail = link.fault->detail,
                .notes = link.fault->notes};
    if (!link.fault->mitigation) {
      sink.add(std::move(value));
    } else {
      ++warnings.try_emplace(library.name, std::move(value), 0).first->second.second;
    }
  });
  for (auto& [name, warning] : warnings) {
    auto& [value, count] = warning;
    if (count > 1) value.notes.push_back(text("also needed by {}", count_of(count - 1, "other file")));
    sink.add(std::move(value));
  }
}

// With nothing to report, a library that could not be judged keeps the rule from passing.
std::optional<SkipReason> unless_judged(const Context& context) {
  if (std::optional<SkipReason> skip_reason = unless_something_loads(context)) return skip_reason;
  const LoadGraph& graph = load_graph(context);
  bool has_fault = false;
  std::set<std::string> unjudged;
  each_link(graph, [&](int object, const Library& library, const Link& link) {
    has_fault |= link.fault != nullptr;
    if (link.is_unjudged && graph.installation->is_own(object)) unjudged.emplace(base_name(library.name));
  });
  if (has_fault || unjudged.empty()) return std::nullopt;
  return skipped(
      text("needs --with and the dependency that has {}", samples_of(std::vector(unjudged.begin(), unjudged.end()))));
}

const RegisterFacts unresolved_library_facts{
    {.name = "unresolved-library",
     .summary = "Each library that the loader will not find, or that comes from a package that is no dependency. "
                "`harm` is certain, or possible where users may never need the file or may have the library anyway. "
                "`provider` is the package that has it, and `path` the search path or folder that would lead the file "
                "`needed-by` to it.",
     .attributes = {"harm", "cause", "provider", "path", "needed-by"},
     .reads = Reads::loading,
     .plan = [](const Probe&, const Knowledge&, ScanPlan& plan) { plan.strings.push_back(library_mentions()); },
     .skip = unless_judged,
     .of_package = unresolved_libraries},
};

}  // namespace

}  // namespace wheelgate
