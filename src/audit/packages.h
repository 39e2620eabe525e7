#pragma once

// The step that `check`, `release`, `diff` and `init` share: reading many inputs and judging each.

#include "audit/workers.h"

namespace wheelgate {

struct Selection {
  std::vector<const Rule*> rules;  // those about one package are applied as soon as it is read
  std::vector<Query> queries;      // what each summary is to answer
};

// The selected rules of these scopes, with the queries that they need. Throws a `usage` Error if there are none,
// or --select names one of another scope.
Selection select_rules(const Run& run, const Policy& policy, std::initializer_list<Scope> scopes);

// An input that cannot be read becomes an error in the audit. The summaries are sorted by file.
Results audit_packages(Run& run, const Inputs& inputs, const Policy& policy, const Selection& selection, unsigned jobs);

}  // namespace wheelgate
