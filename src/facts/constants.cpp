#include "analysis/demangling.h"
#include "facts/binaries.h"

namespace wheelgate {
namespace {

void constants(const Context& context, const Member& member, const Binary& binary, Sink& sink) {
  for (const Constant& constant : binary.constants) {
    const std::string symbol = demangle(constant.name, demangling_budget(context));
    add_for_slice(member, binary, {.text = std::to_string(constant.value), .attributes = {{"symbol", symbol}}}, sink);
  }
}

const RegisterFacts constants_facts{
    {.name = "constant",
     .summary = "The integer that a function returns, where that is all it does, for x86_64 and aarch64. `symbol` is "
                "the function, demangled; local ones count unless the file is stripped. The value is unsigned, so an "
                "int of -1 reads as 4294967295.",
     .type = ValueType::number,
     .attributes = {"symbol", "machine"},
     .asked_by = "symbol",
     .plan = [](const Probe& asked, const Knowledge&, ScanPlan& plan) { plan.constants.push_back(asked); },
     .of_binary = constants},
};

}  // namespace
}  // namespace wheelgate
