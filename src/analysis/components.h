#pragma once

// Which other projects' code the binaries of a package hold.

#include "analysis/analysis.h"
#include "knowledge/components.h"
#include "model/scan_plan.h"

namespace wheelgate {

// One project in one file.
struct Component {
  enum class Kind { library, runtime, crate, go_module };
  const Member* member = nullptr;
  const KnownComponent* known = nullptr;  // null if only a record in the file names it
  std::string name;
  std::string version;  // empty if the bytes do not state it
  Kind kind = Kind::library;
  bool is_shared = false;             // the file is one of the project's own, and not another's that has it linked in
  std::string ecosystem = "generic";  // as in RecordedComponent
  std::string package;                // the name in that ecosystem, where it is not `name`
  std::string license;                // an SPDX expression without parentheses; empty if it is not known
  std::string evidence;               // a phrase
  bool has_distribution_version = false;  // such as 1.13.1-1.el8

  std::string title() const { return version.empty() ? name : name + ' ' + version; }
};

// In the order of the members. The scan's plan must have been through `plan_components`.
const std::vector<Component>& components_of(const Analysis& analysis);
void plan_components(const Knowledge& knowledge, ScanPlan& plan);

// Calls `visit` for each embedded record that could not be read.
void each_record_fault(const Package& package, const std::function<void(const Member&, const RecordFault&)>& visit);

// Whether two spellings may be of one release: "3.0.7" and "1:3.0.7-25.el9", or "2.19" and "v2.19.1".
bool may_be_one_release(std::string_view a, std::string_view b);

std::string_view to_string(Component::Kind kind);

}  // namespace wheelgate
