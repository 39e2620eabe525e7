#include "checks/archive/flaws.h"

namespace wheelgate {
namespace {

std::optional<SkipReason> unless_recorded(const Context& context) {
  if (context.package.wheel || context.package.conda) return std::nullopt;
  return not_applicable("not a wheel or conda package");
}

const RegisterFacts record_mismatch_facts{
    {.name = "record-fault",
     .summary = "Each disagreement between the members and a wheel's RECORD or a conda package's info/paths.json, "
                "in names, hashes or sizes.",
     .reads = Reads::contents,
     .skip = unless_recorded,
     .of_package = [](const Context& context, Sink& sink) { add_flaws(context.package, Flaw::Kind::record, sink); }},
};

}  // namespace

}  // namespace wheelgate
