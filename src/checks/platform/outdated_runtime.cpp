#include "checks/platform/vc_runtime.h"
#include "knowledge/binaries.h"

namespace wheelgate {
namespace {

void outdated_runtime(const Context& context, const Member& member, const Binary& binary, Sink& sink) {
  // delvewheel renames msvcp140.dll to msvcp140-HASH.dll.
  const std::string file = lower(base_name(member.path));
  const std::string name = file.substr(0, file.find_first_of("-.")) + ".dll";
  if (!is_windows_code(context, binary) || !is_among(context.table<VcRuntimeTable>().stateful, name)) return;
  const Linked* use = newest_user(context, binary, true);
  if (use == nullptr || toolset_of(*use->binary) <= toolset_of(binary)) return;
  sink.add({.text = name,
            .detail = text("it is from toolset {}, and {} was linked by {}", binary.pe()->linker_version,
                           base_name(use->member->path), use->binary->pe()->linker_version)});
}

const RegisterFacts outdated_runtime_facts{
    {.name = "outdated-runtime",
     .summary = "Each bundled Visual C++ runtime that is from an older toolset than a file that uses it.",
     .skip = unless_windows_wheel,
     .of_binary = outdated_runtime},
};

}  // namespace

}  // namespace wheelgate
