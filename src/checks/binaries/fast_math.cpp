#include "analysis/claims.h"
#include "facts/applicability.h"

namespace wheelgate {
namespace {

void fast_math(const Context& context, const Member& /*member*/, const Binary& binary, Sink& sink) {
  const std::string& function = binary.decoded.fast_math_function;
  if (function.empty() || !is_promised(context, binary)) return;
  sink.add({.text = "flush-to-zero",
            .detail = text("{}{} sets the mode when the file is loaded",
                           function.starts_with("0x") ? "the function at " : "", function)});
}

const RegisterFacts fast_math_facts{
    {.name = "fast-math",
     .summary = "`flush-to-zero` for an ELF or Mach-O library for x86-64 or aarch64 that changes the floating-point "
                "mode when it is loaded.",
     .plan = [](const Probe&, const Knowledge&, ScanPlan& plan) { plan.decode_code = true; },
     .skip = unless_native,
     .of_binary = fast_math},
};

}  // namespace

}  // namespace wheelgate
