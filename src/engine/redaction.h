#pragma once

#include "model/outcome.h"
#include "policy/policy.h"

namespace wheelgate {

// Any rule may quote a line, a requirement or a string that holds a credential, and reports end up in public logs.
// This puts *** for whatever the table `secrets` knows, and for the password in any URL.
void hide_secrets(Audit& audit, const Policy& policy);

}  // namespace wheelgate
