#include "analysis/bundled.h"
#include "facts/applicability.h"
#include "loader/refusals.h"

namespace wheelgate {
namespace {

std::vector<Refusal> refusals_of(const LoadGraph& graph, int index) {
  const Object& object = graph.installation->objects()[index];
  switch (object.loader) {
    case Loader::glibc:
    case Loader::musl:
      return linux_refusals(graph, index);
    case Loader::bionic:
      return bionic_refusals(graph, index);
    case Loader::dyld:
      return dyld_refusals(graph, index);
    case Loader::emscripten:
      return emscripten_refusals(graph, index);
    case Loader::windows:
      break;
  }
  // Such a file says that it is for x86-64, so that the emulator on Arm accepts it.
  if (!object.binary->is_hybrid() || object.binary->machine != Machine::x86_64 ||
      graph.installation->platform.os != Os::windows)
    return {};
  return {{"arm64ec", "it is ARM64EC code, which runs only on Windows for Arm"}};
}

void unloadable_binaries(const Context& context, Sink& sink) {
  const LoadGraph& graph = load_graph(context);
  const Installation& installation = *graph.installation;
  std::set<std::pair<const Node*, std::string>> seen;
  for (int index = 0; index < std::ssize(installation.objects()); ++index) {
    const Object& object = installation.objects()[index];
    if (!installation.is_own(index) || graph.first_walk[index] < 0 || is_exempt(context, *object.node->member))
      continue;
    for (Refusal& refusal : refusals_of(graph, index)) {
      if (!seen.emplace(object.node, refusal.code).second) continue;
      sink.add({.text = std::move(refusal.code),
                .file = object.path(),
                .mitigation = first_of({graph.walks[graph.first_walk[index]].purpose.mitigation, refusal.mitigation}),
                .detail = std::move(refusal.detail)});
    }
  }
}

const RegisterFacts unloadable_binary_facts{
    {.name = "unloadable-binary",
     .summary = "Each reason why the loader refuses a file that is well formed, as a short code such as `static-tls`. "
                "`harm` is as for `unresolved-library`.",
     .attributes = {"harm"},
     .reads = Reads::loading,
     .plan = [](const Probe&, const Knowledge&, ScanPlan& plan) { plan.strings.push_back(library_mentions()); },
     .skip = unless_something_loads,
     .of_package = unloadable_binaries},
};

}  // namespace

}  // namespace wheelgate
