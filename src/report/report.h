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
  bool shows_waivers = false;
  Painter paint;
};

struct Format {
  std::string_view name;
  std::string (*render)(const Report&);
};

std::span<const Format> report_formats();

std::string render_text(const Report& report);
std::string render_json(const Report& report);

// The part of the text report that says what changed.
std::string render_comparisons(const Report& report);

// As the JSON report has it.
Tree to_tree(const Value& value);

}  // namespace wheelgate
