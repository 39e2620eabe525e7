#pragma once

#include "engine/digest.h"
#include "model/outcome.h"
#include "policy/policy.h"

namespace wheelgate {

// Any rule may quote a line, a requirement or a string that holds a credential, and reports end up in public logs.
// This puts *** for whatever the table `secrets` knows, and for the password in any URL.
void hide_secrets(Audit& audit, const Policy& policy);

// The same for facts that are shown or stored. Whatever is compared with a snapshot must go through it too.
void hide_secrets(std::span<Digest> digests, const Policy& policy);

}  // namespace wheelgate
