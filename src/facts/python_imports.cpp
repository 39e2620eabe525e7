// What a package's Python files import, and which of those imports nothing that it declares will satisfy.

#include <algorithm>
#include <set>

#include "base/text.h"
#include "facts/contents.h"
#include "facts/declarations.h"
#include "facts/python_modules.h"
#include "model/requirement.h"
#include "model/tag.h"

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
void add_likely_modules(const std::string& project, const Tree& table, std::set<std::string>& modules) {
  if (const Tree& listed = table["provides"][project]) {
    for (const std::string_view module : split_words(listed.string())) modules.insert(squeezed(module));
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

std::set<std::string> declared_projects(const Package& package) {
  std::set<std::string> projects;
  for (const Requirement& one : valid_requirements(metadata_values(package, "Requires-Dist")))
    projects.insert(one.name);
  for (const MatchSpec& spec : conda_depends(package)) projects.insert(normalize_name(spec.name));
  for (const std::string& line : index_strings(package, "constrains"))
    projects.insert(normalize_name(split(line, ' ').front()));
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
  const auto projects = declared_projects(context.package);
  for (const std::string& project : projects) add_likely_modules(project, context.table("import-names"), modules);
  for (const Package& other : context.alongside) {
    if (projects.contains(normalize_name(other.name))) add_real_modules(other);
  }
  return modules;
}

std::optional<MatchSpec> python_bound(const Context& context) { return conda_python_bound(context.package); }

// Whether the package says that it runs on Python 3.`minor`.
bool claims_python(const Context& context, int minor) {
  const Package& package = context.package;
  const std::string series = text("3.{}", minor);
  if (const auto& bound = context.shared<python_bound>()) return bound->admits(series + ".99");
  const bool is_one_python =
      std::ranges::none_of(package.abis, [](const std::string& abi) { return abi.starts_with("abi3"); });
  const auto is_tagged = [&](const std::string& tag) {
    const auto python = parse_python_tag(tag);
    if (!python || python->major != 3) return false;
    return is_one_python && python->implementation != "py" ? python->minor == minor : python->minor <= minor;
  };
  try {
    const auto stated = metadata_values(package, "Requires-Python");
    return std::ranges::any_of(package.pythons, is_tagged) &&
           parse_specifiers(join(stated, ",")).overlaps(parse_specifiers(text("=={}.*", series)));
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::limit) throw;
    return false;  // the rule invalid-metadata reports it
  }
}

// The standard modules that a Python which the package claims does not have, each with the reason.
std::map<std::string, std::string, std::less<>> absent_standard_modules(const Context& context) {
  std::map<std::string, std::string, std::less<>> absent;
  const Tree& table = context.table("python-modules");
  const int newest = static_cast<int>(table["newest"].integer());
  for (const std::string_view change : {"added", "removed"}) {
    for (const auto& [key, names] : table[change].entries()) {
      const int minor = static_cast<int>(parse_number(key).value_or(0));
      bool is_hit = false;
      for (int other = 0; other <= newest; ++other) {
        is_hit |= (other < minor) == (change == "added") && claims_python(context, other);
      }
      if (!is_hit) continue;
      for (const std::string_view name : split_words(names.string()))
        absent[std::string(name)] = text("{} in Python 3.{}", change, minor);
    }
  }
  return absent;
}

Filter files_not_for_import(const Context& context) {
  Filter filter;
  for (const std::string& pattern : context.table("import-names")["not-imported"].strings())
    filter.add(pattern, GlobMode::path);
  return filter;
}

bool is_library_source(const Context& context, const Member& member) {
  const std::string& path = member.site_path;
  if (!member.python || std::ranges::count(path, '.') > 1) return false;
  return is_dotted_name(replace_all(path, "/", ".")) && !context.shared<files_not_for_import>().matches(path) &&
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

std::optional<Excuse> unless_it_installs_modules(const Context& context) {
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
     .excuse = unless_it_installs_modules,
     .concerns = is_library_source,
     .of_file = undeclared_imports},
};

}  // namespace
}  // namespace wheelgate
