#include <algorithm>

#include "analysis/bundled.h"
#include "checks/loading/symbol_faults.h"
#include "facts/applicability.h"

namespace wheelgate {
namespace {

// With nothing to report, a dependency that is not among the inputs keeps the rule from passing.
std::optional<SkipReason> unless_providers_given(const Context& context) {
  if (std::optional<SkipReason> skip_reason = unless_something_loads(context)) return skip_reason;
  if (std::ranges::contains(context.shared<symbol_faults>(), Kind::unresolved, &SymbolFault::kind)) return std::nullopt;
  const LoadGraph& graph = load_graph(context);
  for (int object = 0; object < std::ssize(graph.links); ++object) {
    const auto is_elsewhere = [](const Link& link) {
      return link.target < 0 && (link.is_unjudged || !link.provider.empty());
    };
    if (graph.installation->is_own(object) && std::ranges::any_of(graph.links[object], is_elsewhere)) {
      return skipped("needs --with and the package's dependencies");
    }
  }
  return std::nullopt;
}

const RegisterFacts unresolved_symbol_facts{
    {.name = "unresolved-symbol",
     .summary =
         "Each import that the libraries among the inputs do not define, or not in the version asked for. `harm` is as "
         "for `unresolved-library`, and `raw` the mangled name. `library` is the one that defines it, or should.",
     .attributes = {"harm", "raw", "cause", "library"},
     .reads = Reads::loading,
     .plan = [](const Probe&, const Knowledge&, ScanPlan& plan) { plan.strings.push_back(library_mentions()); },
     .skip = unless_providers_given,
     .of_package = faults_of_kind<Kind::unresolved>},
};

}  // namespace

}  // namespace wheelgate
