#include "cli/rule_loading.h"

#include "cli/console.h"
#include "engine/redaction.h"

namespace wheelgate {

Policy load_rules(PolicyOptions options, std::span<const std::string> audited) {
  options.on_read = [](std::string_view content) { redactor().learn(content); };
  Policy policy = load_policy(options, audited);
  if (policy.files.empty()) return policy;
  redactor().set_table(std::make_shared<const SecretTable>(policy.tables("secrets")));
  hide_secrets(policy, redactor());
  return policy;
}

}  // namespace wheelgate
