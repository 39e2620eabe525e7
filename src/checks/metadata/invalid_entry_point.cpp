// The form of each entry point is judged here. Whether its module and function exist is a question for the import
// model.

#include <set>

#include "analysis/entry_points.h"
#include "checks/metadata/faults.h"
#include "checks/python/import_faults.h"

namespace wheelgate {
namespace {

void check_entry(const EntryPoint& entry, const Faults& faults) {
  const std::string& name = entry.name;
  const std::optional<Mitigation> mitigation = only_if(!entry.is_command(), Mitigation::plug_in);
  if (name.empty() || (entry.is_command() && (name.find_first_of("/\\") != std::string::npos || name == ".."))) {
    faults.add(mitigation, name.empty() ? *entry.target : name, "its name is not that of a file");
  } else if (entry.module.empty()) {
    faults.add(mitigation, name, text("'{}' is not of the form module:attribute", *entry.target));
  } else if (entry.is_command() && entry.attribute.empty()) {
    faults.serious(name, text("'{}' names no function to call", *entry.target));
  }
}

void check_file(const Member& member, Sink& sink) {
  const Faults faults{sink, member.path};
  if (member.size == 0) return;
  if (!member.text || !is_utf8(*member.text)) return faults.serious("entry_points.txt", "cannot be read as UTF-8 text");
  if (member.text->starts_with("\xEF\xBB\xBF["))
    faults.serious("entry_points.txt", "its byte order mark hides the first group from pip");
}

void check_link_file(const Tree& link, Sink& sink) {
  try {
    link["noarch"]["entry_points"].strings();
  } catch (const Error& error) {
    Faults{sink, "info/link.json"}.serious("entry_points", error.what());
  }
}

void entry_point_faults(const Context& context, Sink& sink) {
  const Package& package = context.package;
  if (package.conda) check_link_file(package.conda->link, sink);
  for (const Member& member : package.members) {
    if (declares_entry_points(package, member)) check_file(member, sink);
  }
  const std::vector<EntryPoint> entries = entry_points_of(package);
  std::set<std::string> seen;
  for (const EntryPoint& entry : entries) {
    const Faults faults{sink, entry.file};
    if (!entry.group) {
      faults.mild(entry.line, "comes before any [group], and so is ignored");
    } else if (!entry.target) {
      faults.serious(entry.line, "is not of the form name = module:attribute");
    } else {
      if (!seen.insert(text("{}\n{}\n{}", entry.file, *entry.group, entry.name)).second)
        faults.mild(entry.name, text("appears twice in {}", *entry.group));
      check_entry(entry, faults);
    }
  }
  if (!entries.empty()) add_import_faults(context, ImportFault::Kind::entry_point, sink);
}

const RegisterFacts registration{
    {.name = "entry-point-fault",
     .summary =
         "The name of each entry point that is malformed, or whose module or function the package lacks. `harm` is "
         "certain for a command and for a line that cannot be parsed, else possible.",
     .attributes = {"harm"},
     .depth = Depth::listing,
     .plan = plan_entry_points,
     .skip = unless_it_declares,
     .of_package = entry_point_faults},
};

}  // namespace
}  // namespace wheelgate
