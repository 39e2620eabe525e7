#pragma once

#include "policy/policy.h"

namespace wheelgate {

// As `load_policy`. It also tells the redactor about the rule files, and hides credentials in their texts.
Policy load_rules(PolicyOptions options, std::span<const std::string> audited = {});

}  // namespace wheelgate
