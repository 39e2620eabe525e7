#pragma once

#include "analysis/claims.h"
#include "facts/fact.h"

namespace wheelgate {

const PlatformClaim* oldest_claim_for(const Context& context, const Binary& binary, Libc libc);

std::optional<SkipReason> unless_promised(const Context& context, Libc target_libc, bool takes_any_libc);

}  // namespace wheelgate
