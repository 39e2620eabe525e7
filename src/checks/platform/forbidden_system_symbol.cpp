#include <algorithm>

#include "checks/platform/libc_claims.h"
#include "loader/system_abi.h"

namespace wheelgate {
namespace {

void forbidden_symbols(const Context& context, const Member& /*member*/, const Binary& binary, Sink& sink) {
  if (binary.format() != BinaryFormat::elf || !is_promised(context, binary)) return;
  std::map<std::string_view, std::string> found;
  const auto look = [&](Libc libc, const DottedVersion& version) {
    for (MissingSymbol& symbol : missing_symbols(context, binary, libc, version)) {
      found.try_emplace(symbol.name, std::move(symbol.reason));
    }
  };
  for (const Libc libc : {Libc::glibc, Libc::musl}) {
    if (const PlatformClaim* claim = oldest_claim_for(context, binary, libc)) look(libc, claim->floor);
  }
  for (const TargetSystem& system : targets_of(context)) {
    if (system.libc == Libc::musl) look(Libc::musl, system.libc_version);
  }
  for (MissingSymbol& symbol : python_build_symbols(context, binary))
    found.try_emplace(symbol.name, std::move(symbol.reason));
  for (const auto& [name, reason] : found) sink.add({.text = std::string(name), .detail = reason});
}

const RegisterFacts forbidden_system_symbol_facts{
    {.name = "forbidden-system-symbol",
     .summary =
         "Each symbol that a file needs and that some supported systems lack, though its version does not say so.",
     .skip = [](const Context& context) -> std::optional<SkipReason> {
       if (context.package.conda) return not_applicable("a conda package takes zlib from a dependency");
       return unless_promised(context, Libc::musl, true);
     },
     .of_binary = forbidden_symbols},
};

}  // namespace

}  // namespace wheelgate
