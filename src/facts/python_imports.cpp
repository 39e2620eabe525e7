// What a package's Python files import, and which of those imports nothing that it declares will satisfy.

#include "analysis/installer.h"
#include "analysis/metadata.h"
#include "analysis/python_modules.h"
#include "analysis/test_data.h"
#include "base/effort.h"
#include "facts/fact.h"

namespace wheelgate {
namespace {

bool is_python_source(const Context& /*context*/, const Member& member) { return member.python != nullptr; }

void python_imports(const Context& /*context*/, const Member& member, Sink& sink) {
  for (const PythonImport& found : member.python->imports) {
    sink.add({.text = found.module,
              .attributes = {{"guarded", found.is_guarded ? "true" : "false"}, {"number", std::to_string(found.line)}},
              .detail = text("line {}", found.line)});
  }
}

// Import names and project names meet in this form: PyYAML is "pyyaml", and typing_extensions "typingextensions".
std::string squeezed(std::string_view name) { return replace_all(normalize_name(name), "-", ""); }

// Errs towards too many: google-cloud-storage gives google, and python-dateutil gives dateutil.
void add_likely_modules(const std::string& project, const ImportNamesTable& table, std::set<std::string>& modules) {
  if (const auto listed = table.provides.find(project); listed != table.provides.end()) {
    for (const std::string_view module : listed->second) modules.insert(squeezed(module));
  }
  for (const std::string_view prefix : {"", "py", "py-", "python-"}) {
    if (!project.starts_with(prefix)) continue;
    std::string name;
    for (const std::string_view part : split(std::string_view(project).substr(prefix.size()), '-')) {
      spend_on_bytes(80 + name.size());
      modules.insert(name += part);
    }
  }
}

std::set<std::string> declared_projects(const Context& context) {
  const Declared& declared = declared_by(context);
  std::set<std::string> projects;
  for (const Requirement& one : declared.requirements) projects.insert(one.name);
  for (const MatchSpec& spec : declared.depends) projects.insert(normalize_name(spec.name));
  for (const MatchSpec& spec : declared.constrains) projects.insert(normalize_name(spec.name));
  return projects;
}

// The top-level modules of the package and its dependencies, squeezed. Those of extras count: a module that needs an
// extra may well import it without a guard.
std::set<std::string> provided_modules(const Context& context) {
  std::set<std::string> modules;
  const auto add_real_modules = [&](const Package& package) {
    for (const auto& [name, kind] : modules_of(package)) {
      if (!name.contains('.')) modules.insert(squeezed(name));
    }
  };
  add_real_modules(context.package);
  const auto projects = declared_projects(context);
  for (const std::string& project : projects) add_likely_modules(project, context.table<ImportNamesTable>(), modules);
  for (const Package& other : context.alongside) {
    if (projects.contains(normalize_name(other.name))) add_real_modules(other);
  }
  return modules;
}

// The standard modules that a Python which the package claims does not have, each with the reason.
std::map<std::string, std::string, std::less<>> absent_standard_modules(const Context& context) {
  std::map<std::string, std::string, std::less<>> absent;
  const auto& table = context.table<PythonModulesTable>();
  const auto claims = [&](uint64_t minor) {
    const bool is_tagged = Installer{.python = {"cp", 3, static_cast<int>(minor)}}.takes_python(context.package);
    return python_range(context).has_series({3, minor}) &&
           (context.package.conda ? conda_python_bound(context) != nullptr : is_tagged);
  };
  for (const auto* change : {&table.added, &table.removed}) {
    const bool is_added = change == &table.added;
    for (const auto& [minor, names] : *change) {
      bool is_hit = false;
      for (uint64_t other = 0; other <= table.newest; ++other) is_hit |= (other < minor) == is_added && claims(other);
      for (const std::string_view name : names) {
        if (is_hit) absent[std::string(name)] = text("{} in Python 3.{}", is_added ? "added" : "removed", minor);
      }
    }
  }
  return absent;
}

bool is_library_source(const Context& context, const Member& member) {
  const std::string& path = member.site_path;
  if (!member.python || std::ranges::count(path, '.') > 1) return false;
  return is_dotted_name(replace_all(path, "/", ".")) && !context.table<ImportNamesTable>().not_imported.matches(path) &&
         !is_test_data(context, member);
}

// Why importing this top-level module may fail; empty if it will not.
std::string import_fault(const Context& context, const Member& member, const std::string& module) {
  if (context.shared<provided_modules>().contains(squeezed(module))) return "";
  if (is_standard_module(context, module)) {
    const auto& absent = context.shared<absent_standard_modules>();
    const auto found = absent.find(module);
    return found == absent.end() ? "" : found->second;
  }
  // A file that is run as a script finds its siblings.
  const std::string sibling = text("{}.{}", replace_all(folder_name(member.site_path), "/", "."), module);
  return context.shared<installed_modules>().contains(sibling) ? "" : "no requirement provides it";
}

void undeclared_imports(const Context& context, const Member& member, Sink& sink) {
  std::set<std::string> seen;
  for (const PythonImport& found : member.python->imports) {
    const std::string module = found.module.substr(0, found.module.find('.'));
    if (found.is_guarded || module.empty() || !seen.insert(module).second) continue;
    const std::string fault = import_fault(context, member, module);
    if (!fault.empty()) sink.add({.text = module, .detail = text("line {}: {}", found.line, fault)});
  }
}

std::optional<SkipReason> unless_it_installs_modules(const Context& context) {
  const PackageFormat format = context.package.format;
  if (format != PackageFormat::wheel && format != PackageFormat::conda)
    return not_applicable("not a wheel or conda package");
  if (!has_modules(context.package)) return not_applicable("it has no Python modules");
  return std::nullopt;
}

const RegisterFacts registration{
    {.name = "python-import",
     .summary = "The module of each import statement in each .py file: `a.b` for `import a.b` and `from a.b import c`, "
                "with leading dots if it is relative. `guarded` is true inside any block, such as `try`, `if` or "
                "`def`, else false. `number` is the line.",
     .attributes = {"guarded", "number"},
     .reads = Reads::contents,
     .concerns = is_python_source,
     .of_file = python_imports},
    {.name = "undeclared-import",
     .summary = "Each top-level module that an installed file imports with no guard, and that neither the standard "
                "library, the package nor one of its requirements provides. Tests and examples are left out.",
     .reads = Reads::contents,
     .skip = unless_it_installs_modules,
     .concerns = is_library_source,
     .of_file = undeclared_imports},
};

}  // namespace
}  // namespace wheelgate
