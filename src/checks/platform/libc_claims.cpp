#include "checks/platform/libc_claims.h"

#include <algorithm>

#include "facts/applicability.h"

namespace wheelgate {

const PlatformClaim* oldest_claim_for(const Context& context, const Binary& binary, Libc libc) {
  for (const PlatformClaim* claim : claims_on(context, binary)) {
    if (claim->libc == libc) return claim;
  }
  return nullptr;
}

std::optional<SkipReason> unless_promised(const Context& context, Libc target_libc, bool takes_any_libc) {
  if (auto skip_reason = unless_linux(context)) return skip_reason;
  const auto promises = [&](const PlatformClaim& claim) {
    return claim.libc == Libc::glibc || (takes_any_libc && claim.libc == Libc::musl);
  };
  if (std::ranges::any_of(claims_of(context), promises)) return std::nullopt;
  if (std::ranges::contains(targets_of(context), target_libc, &TargetSystem::libc)) return std::nullopt;
  return not_applicable(takes_any_libc ? "it names no version of glibc or musl" : "it names no version of glibc");
}

}  // namespace wheelgate
