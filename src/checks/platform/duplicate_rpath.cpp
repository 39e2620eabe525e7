#include "analysis/claims.h"
#include "facts/applicability.h"

namespace wheelgate {
namespace {

void duplicate_rpaths(const Context& context, const Member& /*member*/, const Binary& binary, Sink& sink) {
  if (binary.format() != BinaryFormat::macho || !is_promised(context, binary)) return;
  // dyld spares files from before the SDK of spring 2025, if they say which SDK they were built with.
  const DottedVersion& sdk = binary.macho()->sdk;
  const bool is_refused = sdk <= DottedVersion{0} || sdk >= DottedVersion{15, 4};
  std::map<std::string_view, int> counts;
  for (const SearchPath& entry : binary.search_paths) {
    if (++counts[entry.path] != 2) continue;
    sink.add({.text = entry.path,
              .mitigation = only_if(!is_refused, Mitigation::loads_today),
              .detail = is_refused ? "macOS refuses the file from 15.4 on"
                                   : "macOS will refuse the file once it is built with SDK 15.4 or later"});
  }
}

const RegisterFacts duplicate_rpath_facts{
    {.name = "duplicate-rpath",
     .summary = "Each LC_RPATH that one Mach-O slice has twice.",
     .attributes = {"harm"},
     .skip = [](const Context& context) { return unless_system(context, Os::macos, "macOS"); },
     .of_binary = duplicate_rpaths},
};

}  // namespace

}  // namespace wheelgate
