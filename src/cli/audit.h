#pragma once

// The step that `check`, `release`, `diff` and `init` share: reading many inputs and judging each.

#include "cli/inputs.h"
#include "engine/digest.h"

namespace wheelgate {

struct Agenda {
  std::vector<const Rule*> rules;  // those about one package are applied at once
  std::vector<Query> queries;      // what each digest is to answer
};

struct Examination {
  Audit audit;
  std::vector<Digest> digests;  // sorted by file
};

// The selected rules of these scopes, with the queries that they need. Throws a `usage` Error if there are none,
// or --select names one of another scope.
Agenda agenda_for(const Policy& policy, const Options& options, std::initializer_list<Scope> scopes);

// An input that cannot be read becomes an error in the audit, and the others are still examined.
Examination examine(const Inputs& inputs, const Policy& policy, const Agenda& agenda, const Options& options);

}  // namespace wheelgate
