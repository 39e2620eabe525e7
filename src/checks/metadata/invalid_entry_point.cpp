// entry_points.txt has "[group]" lines, each followed by lines of "name = module:attribute [extras]". Installers make
// commands of the two script groups, and importlib.metadata reads the whole file whenever any program asks for any
// group. A noarch conda package lists its commands, in the same form, in info/link.json.

#include "analysis/metadata.h"
#include "analysis/python_modules.h"
#include "base/effort.h"
#include "base/limits.h"
#include "checks/metadata/faults.h"
#include "facts/applicability.h"

namespace wheelgate {
namespace {

struct EntryPoint {
  std::string_view group;
  std::string_view name;
  std::string_view target;

  bool is_script() const { return group == "console_scripts" || group == "gui_scripts"; }
  std::optional<Mitigation> mitigation() const { return only_if(!is_script(), Mitigation::plug_in); }
};

// What else may put modules beside the package's own.
struct Neighbours {
  std::vector<std::string> dependencies;
  bool changes_path = false;
};

Neighbours neighbours_of(const Context& context) {
  const Package& package = context.package;
  Neighbours found;
  for (const Requirement& one : declared_by(context).requirements) found.dependencies.push_back(one.name);
  for (const MatchSpec& spec : declared_by(context).depends) {
    if (spec.name != "python") found.dependencies.push_back(normalize_name(spec.name));
  }
  found.changes_path = std::ranges::any_of(package.members, [](const Member& member) {
    return member.site_path.ends_with(".pth") && !member.site_path.contains('/');
  });
  return found;
}

void check_module(const Context& context, const EntryPoint& entry, std::string_view module, const Faults& faults) {
  const Modules& modules = context.shared<installed_modules>();
  const Neighbours& neighbours = context.shared<neighbours_of>();
  if (context.package.format == PackageFormat::sdist || neighbours.changes_path || modules.contains(module)) return;
  const std::string_view top = module.substr(0, module.find('.'));
  std::string_view parent;
  for (size_t dot = top.size(); dot < module.size() && modules.contains(module.substr(0, dot));
       dot = module.find('.', dot + 1)) {
    parent = module.substr(0, dot);
  }
  const bool is_alone = neighbours.dependencies.empty() && !is_standard_module(context, top);
  const ModuleKind kind = parent.empty() ? ModuleKind::folder : modules.find(parent)->second;
  // An extension module may register submodules, and a dependency may add to a folder.
  if (kind == ModuleKind::file || (kind == ModuleKind::folder && !is_alone)) return;
  const std::string family = normalize_name(top);
  spend(5 * neighbours.dependencies.size());
  const bool may_be_shared =
      std::ranges::any_of(neighbours.dependencies, [&](const std::string& name) { return name.contains(family); });
  faults.add(first_of({entry.mitigation(), only_if(may_be_shared, Mitigation::dependency_may_have_it)}),
             std::string(entry.name), text("the package has no module {}", module));
}

void check_entry(const Context& context, const EntryPoint& entry, const Faults& faults) {
  const std::string name(entry.name);
  if (name.empty() || (entry.is_script() && (name.find_first_of("/\\") != std::string::npos || name == ".."))) {
    return faults.add(entry.mitigation(), name.empty() ? std::string(entry.target) : name,
                      "its name is not that of a file");
  }
  const size_t bracket = entry.target.ends_with(']') ? entry.target.find('[') : std::string_view::npos;
  const auto parts = split(entry.target.substr(0, bracket), ':');
  if (parts.size() > 2 ||
      !std::ranges::all_of(parts, [](std::string_view part) { return is_dotted_name(trim(part)); })) {
    return faults.add(entry.mitigation(), name, text("'{}' is not of the form module:attribute", entry.target));
  }
  if (entry.is_script() && parts.size() == 1)
    return faults.serious(name, text("'{}' names no function to call", entry.target));
  check_module(context, entry, trim(parts[0]), faults);
}

// `seen` holds the group and name of the lines before.
void check_line(const Context& context, std::string_view group, std::string_view line, std::set<std::string>& seen,
                const Faults& faults) {
  const size_t equals = line.find('=');
  if (equals == std::string_view::npos)
    return faults.serious(std::string(line), "is not of the form name = module:attribute");
  const EntryPoint entry{group, trim(line.substr(0, equals)), trim(line.substr(equals + 1))};
  if (!seen.insert(text("{}\n{}", group, entry.name)).second)
    faults.mild(std::string(entry.name), text("appears twice in {}", group));
  check_entry(context, entry, faults);
}

void check_file(const Context& context, const Member& member, Sink& sink) {
  const Faults faults{sink, member.path};
  if (member.size == 0) return;
  if (!member.text || !is_utf8(*member.text)) return faults.serious("entry_points.txt", "cannot be read as UTF-8 text");
  if (member.text->starts_with("\xEF\xBB\xBF["))
    faults.serious("entry_points.txt", "its byte order mark hides the first group from pip");
  enforce(Limit::header_size, member.size, "the size of " + member.path);
  enforce(Limit::fields, std::ranges::count(*member.text, '\n'), "the number of lines in " + member.path);
  std::optional<std::string_view> group;
  std::set<std::string> seen;
  for (std::string_view line : split_lines(*member.text)) {
    line = trim(line);
    if (line.empty() || line.starts_with('#')) continue;
    if (line.starts_with('[') && line.ends_with(']')) {
      group = line.substr(1, line.size() - 2);
    } else if (group) {
      check_line(context, *group, line, seen, faults);
    } else {
      faults.mild(std::string(line), "comes before any [group], and so is ignored");
    }
  }
}

void check_link_file(const Context& context, const Tree& link, Sink& sink) {
  const Faults faults{sink, "info/link.json"};
  std::set<std::string> seen;
  try {
    for (const std::string& line : link["noarch"]["entry_points"].strings()) {
      check_line(context, "console_scripts", replace_all(replace_all(line, "\"", ""), "'", ""), seen, faults);
    }
  } catch (const Error& error) {
    faults.serious("entry_points", error.what());
  }
}

bool declares_entry_points(const Package& package, std::string_view path) {
  if (base_name(path) != "entry_points.txt") return false;
  if (package.wheel) return folder_name(path) == package.wheel->dist_info;
  const std::string_view folder = base_name(folder_name(path));
  return package.format == PackageFormat::sdist && normalize_name(folder) == normalize_name(package.name + ".egg-info");
}

void entry_point_faults(const Context& context, Sink& sink) {
  const Package& package = context.package;
  if (package.conda) return check_link_file(context, package.conda->link, sink);
  for (const Member& member : package.members) {
    if (declares_entry_points(package, member.path)) check_file(context, member, sink);
  }
}

void plan_entry_points(const Probe& /*asked*/, const Knowledge& /*table*/, ScanPlan& plan) {
  plan.texts.push_back({.files = {{"**/*.{dist,egg}-info/entry_points.txt"}, GlobMode::path}});
}

const RegisterFacts registration{
    {.name = "entry-point-fault",
     .summary = "The name of each entry point that is malformed or whose module the package lacks. `harm` is certain "
                "for a command and for a line that cannot be parsed, else possible.",
     .attributes = {"harm"},
     .depth = Depth::listing,
     .plan = plan_entry_points,
     .skip = unless_it_declares,
     .of_package = entry_point_faults},
};

}  // namespace

}  // namespace wheelgate
