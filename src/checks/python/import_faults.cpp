#include "checks/python/import_faults.h"

#include "analysis/entry_points.h"
#include "base/text.h"
#include "imports/package_imports.h"

namespace wheelgate {
namespace {

// "Python 3.8 to 3.10", "Python 3.13 and later", "Windows", "Python 3.9 on macOS". Empty if all that is claimed is hit.
std::string describe(PythonTargets targets, PythonTargets claimed) {
  std::vector<int> minors;
  bool spares_a_python = false;
  bool hits_newest = false;
  for (int minor = first_python_minor; minor <= last_python_minor; ++minor) {
    if ((claimed & python_targets(minor)) == 0) continue;
    hits_newest = (targets & python_targets(minor)) != 0;
    spares_a_python |= !hits_newest;
    if (hits_newest) minors.push_back(minor);
  }
  constexpr std::string_view titles[] = {"Linux", "macOS", "Windows", "other systems"};
  std::vector<std::string> systems;
  bool spares_a_system = false;
  for (int system = 0; system < 4; ++system) {
    const PythonTargets here = claimed & system_targets(static_cast<PythonSystem>(system));
    spares_a_system |= here != 0 && (targets & here) == 0;
    if ((targets & here) != 0) systems.emplace_back(titles[system]);
  }
  std::vector<std::string> parts;
  if (spares_a_python && !minors.empty()) {
    const std::string last = hits_newest ? " and later" : minors.size() > 1 ? text(" to 3.{}", minors.back()) : "";
    parts.push_back(text("Python 3.{}{}", minors.front(), last));
  }
  if (spares_a_system) parts.push_back(join(systems, " and "));
  return join(parts, " on ");
}

std::vector<std::string> chain_of(const ImportFault& fault) {
  // A long chain keeps its two ends, which are what the reader needs.
  constexpr size_t end_links = 3;
  std::vector<std::string> notes;
  if (fault.chain.empty() && fault.mitigation == Mitigation::in_function) return notes;
  if (!fault.trigger.empty()) notes.push_back(text("reached by {}", fault.trigger));
  for (size_t i = 0; i < fault.chain.size(); ++i) {
    const ImportLink& link = fault.chain[i];
    if (i < end_links || i + end_links >= fault.chain.size() || fault.chain.size() == 2 * end_links + 1) {
      notes.push_back(text("{}:{} runs {}", link.file, link.line, link.module));
    } else if (i == end_links) {
      notes.push_back(text("and {} more imports, and then", fault.chain.size() - 2 * end_links));
    }
  }
  return notes;
}

}  // namespace

void add_import_faults(const Context& context, ImportFault::Kind kind, Sink& sink) {
  for (const auto& [claimed, fault] : import_faults_of(context)) {
    if (fault.kind != kind) continue;
    std::vector<std::string> parts;
    if (!fault.problem.empty()) parts.push_back(fault.problem);
    if (const std::string where = describe(fault.targets, claimed); !where.empty())
      parts.push_back("this fails on " + where);
    Value value{.text = fault.subject,
                .file = fault.file,
                .mitigation = fault.mitigation,
                .attributes = fault.attributes,
                .detail = join(parts, "; "),
                .notes = chain_of(fault)};
    if (fault.line != 0) value.attributes.push_back({"number", std::to_string(fault.line)});
    sink.add(std::move(value));
  }
}

void plan_entry_points(const Probe& /*asked*/, const Knowledge& /*table*/, ScanPlan& plan) {
  plan.texts.push_back({.files = {{entry_points_glob, "**/*.start"}, GlobMode::path}});
}

}  // namespace wheelgate
