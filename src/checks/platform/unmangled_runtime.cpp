#include "checks/platform/vc_runtime.h"
#include "knowledge/binaries.h"

namespace wheelgate {
namespace {

void unmangled_runtime(const Context& context, const Member& member, const Binary& binary, Sink& sink) {
  const std::string name = lower(base_name(member.path));
  if (!is_windows_code(context, binary) || !is_among(context.table<VcRuntimeTable>().stateful, name)) return;
  // A program has a process to itself.
  if (newest_user(context, binary, false) != nullptr) sink.add({.text = name});
}

const RegisterFacts unmangled_runtime_facts{
    {.name = "unmangled-runtime",
     .summary = "Each Visual C++ runtime that a wheel bundles, and loads into Python, under its usual name.",
     .skip = unless_windows_wheel,
     .of_binary = unmangled_runtime},
};

}  // namespace

}  // namespace wheelgate
