#pragma once

// What the rules about imports share.

#include "facts/applicability.h"
#include "imports/fault.h"

namespace wheelgate {

// Adds the package's faults of one kind, each with its line, the targets that it hits and its chain of imports.
void add_import_faults(const Context& context, ImportFault::Kind kind, Sink& sink);

// Asks for the entry points of an sdist, which the walk starts from.
void plan_entry_points(const Probe& asked, const Knowledge& table, ScanPlan& plan);

// The fact whose values are the faults of one kind.
template <ImportFault::Kind kind>
Fact import_fault_fact(std::string_view name, std::string_view summary) {
  return {.name = name,
          .summary = summary,
          .attributes = {"harm", "number", "cause", "python", "project"},
          .reads = Reads::contents,
          .plan = plan_entry_points,
          .skip = unless_it_has_python_modules,
          .of_package = [](const Context& context, Sink& sink) { add_import_faults(context, kind, sink); }};
}

}  // namespace wheelgate
