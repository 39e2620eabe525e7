#include "analysis/bundled.h"
#include "analysis/interpreters.h"
#include "checks/platform/vc_runtime.h"
#include "facts/applicability.h"
#include "knowledge/binaries.h"

namespace wheelgate {
namespace {

// By its name, or as food.dll beside foo.dll.
bool is_debug_build(const Context& context, const std::string& path) {
  constexpr std::string_view postfix = "d.dll";
  return is_among(context.table<VcRuntimeTable>().debug_builds, path) ||
         (path.ends_with(postfix) &&
          context.package.find(path.substr(0, path.size() - postfix.size()) + ".dll") != nullptr);
}

void debug_runtimes(const Context& context, const Member& member, const Binary& binary, Sink& sink) {
  if (!is_windows_code(context, binary)) return;
  const auto& runtimes = context.table<VcRuntimeTable>();
  if (is_debug_build(context, member.path) && !is_loaded_by_import(context, binary)) return;
  if (std::ranges::any_of(interpreters_of(context),
                          [](const Interpreter& python) { return python.flags.contains('d'); }))
    return;
  for (const Library& library : binary.libraries) {
    if (!is_among(runtimes.debug, library.name)) continue;
    const bool has_copy = is_supplied(context, binary, library.name);
    sink.add({.text = lower(library.name),
              .mitigation = only_if(has_copy, Mitigation::library_supplied),
              .detail = has_copy ? "the bundled copy may not be redistributed" : "only a developer's machine has it"});
  }
}

const RegisterFacts debug_runtime_facts{
    {.name = "debug-runtime",
     .summary = "Each debug build of a Microsoft or Python runtime that a file imports, unless the file's own name "
                "marks it as a debug build.",
     .attributes = {"harm"},
     .skip = [](const Context& context) { return unless_system(context, Os::windows, "Windows"); },
     .of_binary = debug_runtimes},
};

}  // namespace

}  // namespace wheelgate
