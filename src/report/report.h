#pragma once

// One renderer for each format. They decide nothing, and give the same bytes for the same audit.

#include <string>

#include "engine/fact_summary.h"
#include "model/outcome.h"
#include "policy/policy.h"
#include "report/terminal.h"

namespace wheelgate {

struct Report {
  const Audit& audit;
  const Policy& policy;  // for the rules' texts
  bool shows_all = false;
  bool shows_waivers = false;
  Severity fail_on = Severity::error;
  std::span<const FactSummary> summaries;  // with the answers to Format::queries
  Painter paint;
  bool has_table = true;
};

struct Format {
  std::string_view name;
  std::string (*render)(const Report&);
  // Optional. What it shows of each package besides the outcomes.
  std::vector<Query> (*queries)(const Policy&) = nullptr;
};

std::span<const Format> report_formats();

std::string render_text(const Report& report);
std::string render_json(const Report& report);
std::string render_sarif(const Report& report);
std::string render_junit(const Report& report);
std::string render_github(const Report& report);
std::string render_markdown(const Report& report);
std::string render_html(const Report& report);

// What the text report prints below a finding's heading: indented, printable lines of findings and advice.
struct Block;
std::string render_block(const Report& report, const Block& block);

// The part of the text report that says what changed.
std::string render_comparisons(const Report& report);

// As the JSON report has it.
Tree to_tree(const Value& value);

}  // namespace wheelgate
