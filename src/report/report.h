#pragma once

// One renderer for each format. They decide nothing, and give the same bytes for the same audit.

#include <string>

#include "model/outcome.h"
#include "policy/policy.h"
#include "report/terminal.h"

namespace wheelgate {

struct Report {
  const Audit& audit;
  const Policy& policy;  // for the rules' texts
  bool shows_all = false;
  Painter paint;
};

std::string render_text(const Report& report);
std::string render_json(const Report& report);

// Parts of the JSON report that `inspect` shares.
Tree to_tree(const Identity& identity);
Tree to_tree(const Value& value);

}  // namespace wheelgate
