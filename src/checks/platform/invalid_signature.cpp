#include "analysis/claims.h"
#include "analysis/metadata.h"
#include "facts/applicability.h"
#include "loader/linkage.h"

namespace wheelgate {
namespace {

void invalid_signature(const Context& context, const Member& member, const Binary& binary, Sink& sink) {
  using Signature = MachODetails::Signature;
  const bool is_macos =
      binary.format() == BinaryFormat::macho && (binary.apple_platform() == "macos" || binary.apple_platform().empty());
  if (!is_macos || binary.machine != Machine::aarch64 || !is_promised(context, binary)) return;
  const Signature signature = binary.macho()->signature;
  if (signature == Signature::valid || signature == Signature::unchecked) return;
  // conda signs a file again once it has written the prefix into it.
  if (prefix_placeholders(context).contains(member.path)) return;
  Value value = signature == Signature::absent ? Value{.text = "missing", .detail = "the arm64 slice is not signed"}
                                               : Value{.text = "stale", .detail = binary.macho()->signature_fault};
  // macOS names no file when it kills the process, so users report the one that they were loading.
  std::set<std::string> dependents;
  for (const Linked& dependent : dependents_of(context, binary)) dependents.emplace(base_name(dependent.member->path));
  if (!dependents.empty())
    value.notes = {"these files load it, and so fail too: " +
                   samples_of(std::vector(dependents.begin(), dependents.end()))};
  sink.add(std::move(value));
}

const RegisterFacts invalid_signature_facts{
    {.name = "invalid-signature",
     .summary = "`missing` for an arm64 macOS slice with no code signature, and `stale` for one whose signature does "
                "not match its bytes.",
     .plan = [](const Probe&, const Knowledge&, ScanPlan& plan) { plan.verify_signatures = true; },
     .skip = [](const Context& context) { return unless_system(context, Os::macos, "macOS"); },
     .of_binary = invalid_signature},
};

}  // namespace

}  // namespace wheelgate
