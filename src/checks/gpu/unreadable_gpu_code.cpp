#include <algorithm>

#include "analysis/gpu_code.h"
#include "facts/gpu_code.h"

namespace wheelgate {
namespace {

void unread_code(const Context& context, const Member& /*member*/, const Binary& binary, Sink& sink) {
  for (const GpuFault& fault : binary.gpu_faults) {
    // SYCL and the like are no fault, and only matter once a verdict on a GPU rests on them.
    if (fault.kind == GpuFault::Kind::foreign && gpu_targets(context).empty()) continue;
    const bool is_damaged = fault.kind == GpuFault::Kind::damaged;
    sink.add({.text = text("{} container in {}", is_damaged ? "damaged" : "unknown", fault.section),
              .mitigation = only_if(!is_damaged, Mitigation::unknown_format),
              .attributes = {{"offset", std::to_string(fault.offset)}},
              .detail = text("at offset {} ({:#x}): {}", fault.offset, fault.offset, fault.message)});
  }
}

const RegisterFacts unreadable_gpu_code_facts{
    {.name = "unreadable-gpu-code",
     .summary = "Each GPU container that is damaged, for which `harm` is certain, or in an unknown format. `offset` is "
                "decimal, from the start of the file.",
     .attributes = {"harm", "offset"},
     .plan = plan_gpu_code,
     .concerns =
         [](const Context&, const Member& member) {
           return std::ranges::any_of(member.binaries, [](const Binary& binary) {
             return !binary.gpu_code.empty() || !binary.gpu_faults.empty();
           });
         },
     .of_binary = unread_code},
};

}  // namespace

}  // namespace wheelgate
