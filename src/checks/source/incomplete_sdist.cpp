// What pyproject.toml and setup.cfg ask of an sdist. setup.cfg is an INI file, in which a value goes on over indented
// lines and "file: a, b" stands for the text of those files.

#include "analysis/metadata.h"
#include "base/effort.h"
#include "base/lines.h"
#include "checks/source/source_tree.h"
#include "facts/applicability.h"
#include "syntax/toml.h"

namespace wheelgate {
namespace {

constexpr std::string_view pyproject = "pyproject.toml";
constexpr std::string_view setup_cfg = "setup.cfg";
using Kind = Tree::Kind;

// These three give nothing for a node of another type than they expect.
const Tree& at(const Tree& node, std::string_view dotted_key) {
  static const Tree none;
  const Tree* found = &node;
  for (const std::string_view key : split(dotted_key, '.')) found = found->is(Kind::table) ? &(*found)[key] : &none;
  return *found;
}

std::span<const Tree::Entry> entries_of(const Tree& node) {
  return node.is(Kind::table) ? node.entries() : std::span<const Tree::Entry>();
}

std::vector<std::string> strings_of(const Tree& node) {
  std::vector<std::string> strings;
  for (const Tree& item : one_or_more(node)) {
    if (item.is(Kind::string)) strings.push_back(item.string());
  }
  return strings;
}

bool has_type(const Tree& node, std::string_view type) {
  const auto fits = [&](const Tree& one) { return one.is(type.starts_with("string") ? Kind::string : Kind::table); };
  return type.ends_with('s') ? node.is(Kind::list) && std::ranges::all_of(node.items(), fits) : fits(node);
}

void check_types(const SourceTree& tree, const Tree& document) {
  for (const auto& [section, keys] : tree.table.types) {
    if (document[section] && !document[section].is(Kind::table))
      tree.report_mistake(pyproject, section, "must be a table");
    for (const auto& [key, types] : keys) {
      const Tree& node = at(document[section], key);
      if (!node || std::ranges::any_of(types, [&](const std::string& type) { return has_type(node, type); })) continue;
      const std::string type = types.empty() ? "" : types.front();
      tree.report_mistake(pyproject, text("{}.{}", section, key),
                          text("must be {} {}", type.ends_with('s') ? "an array of" : "a", type));
    }
  }
  if (document["build-system"].is(Kind::table) && !at(document, "build-system.requires"))
    tree.report_mistake(pyproject, "build-system.requires", "is missing, so pip refuses to build the sdist");
}

// What the specification of [project] demands, and every backend checks.
void check_project(const SourceTree& tree, const Tree& project) {
  if (!project.is(Kind::table)) return;
  if (!project["name"]) tree.report_mistake(pyproject, "project.name", "is missing");
  if (!project["version"] && !std::ranges::contains(strings_of(project["dynamic"]), "version"))
    tree.report_mistake(pyproject, "project.version", "is missing, and is not listed as dynamic");
}

struct Command {
  std::string_view file;
  std::string name;
  std::string target;
};

void check_commands(const SourceTree& tree, std::span<const Command> commands) {
  const auto builds_modules = [&](const std::string& path) {
    const Member* member = tree.find(path);
    return find_match(tree.table.compiled, path) != nullptr || find_match(tree.table.generators, path) != nullptr ||
           (member->python && path.ends_with("/__init__.py") &&
            std::ranges::contains(member->python->uses, PythonUse::Kind::adds_modules, &PythonUse::kind));
  };
  if (commands.empty() || std::ranges::any_of(tree.paths(), builds_modules)) return;
  for (const auto& [file, name, target] : commands) {
    const std::string_view module = trim(std::string_view(target).substr(0, target.find_first_of(":[")));
    if (!module.empty() && lacks_module(tree, module))
      tree.report(file, module, text("is the module of the command {}, and is not in the sdist", name));
  }
}

void check_licenses(const SourceTree& tree, std::string_view file, std::span<const std::string> globs, bool is_strict) {
  std::vector<std::string> unmatched;
  for (const std::string& glob : globs) {
    if (!tree.has(glob) && tree.matching(glob).empty()) unmatched.push_back(glob);
  }
  // Where the backend allows it, projects list all the usual names.
  if (!is_strict && unmatched.size() < globs.size()) return;
  for (const std::string& glob : unmatched)
    tree.require(file, "license-files", glob, only_if(!is_strict, Mitigation::installs_anyway));
}

// setuptools takes a missing file for an empty one. Without its version or requirements the wheel is then wrong.
std::optional<Mitigation> if_only_descriptive(std::string_view key) {
  return only_if(key.contains("description") || key == "readme" || key == "classifiers", Mitigation::installs_anyway);
}

void check_setuptools_table(const SourceTree& tree, const Tree& document) {
  const Tree& settings = at(document, "tool.setuptools");
  const std::vector<std::string> dynamic = strings_of(at(document, "project.dynamic"));
  for (const auto& [key, value] : entries_of(at(settings, "dynamic"))) {
    spend(10 * dynamic.size());
    if (!std::ranges::contains(dynamic, key)) continue;
    for (const std::string& path : strings_of(at(value, "file")))
      tree.require(pyproject, "tool.setuptools.dynamic." + key, path, if_only_descriptive(key));
    for (const auto& [extra, group] : entries_of(value)) {
      for (const std::string& path : strings_of(at(group, "file")))
        tree.require(pyproject, "the extra " + extra, path, Mitigation::optional_dependency);
    }
  }
  for (const std::string& target : strings_of(at(settings, "dynamic.version.attr"))) {
    const std::string module = target.substr(0, target.rfind('.'));
    if (target.contains('.') && std::ranges::contains(dynamic, "version") && !at(settings, "package-dir") &&
        lacks_module(tree, module))
      tree.report(pyproject, module, "holds the version, and is not in the sdist");
  }
  for (const std::string& name : strings_of(at(settings, "packages"))) {
    if (!at(settings, "package-dir") && !tree.has(replace_all(name, ".", "/")) && tree.text_of("setup.py").empty() &&
        !tree.text_of(setup_cfg).contains("package_dir"))
      tree.report(pyproject, name, "is named by packages, and has no folder in the sdist");
  }
  for (const std::string& path : strings_of(at(settings, "script-files")))
    tree.require(pyproject, "script-files", path);
  check_licenses(tree, pyproject, strings_of(at(settings, "license-files")), false);
  for (const Tree& extension : one_or_more(at(settings, "ext-modules"))) {
    check_extension(tree, pyproject, strings_of(at(extension, "sources")),
                    only_if(bool(at(extension, "optional")), Mitigation::installs_anyway));
  }
}

// The values by section and key, each with a line feed between its lines.
std::map<std::pair<std::string, std::string>, std::string> parse_ini(std::string_view ini) {
  spend_on_bytes(4 * ini.size());
  std::map<std::pair<std::string, std::string>, std::string> values;
  std::string section;
  std::string* value = nullptr;
  size_t key_indent = 0;
  for_each_line(ini, [&](std::string_view raw, size_t /*number*/) {
    const std::string_view line = trim(raw);
    if (line.empty() || line.starts_with('#') || line.starts_with(';')) return;
    const size_t indent = raw.find_first_not_of(" \t");
    if (indent > key_indent && value != nullptr) {
      value->append("\n").append(line);
    } else if (line.starts_with('[')) {
      section = line.substr(1, line.find(']') - 1);
      value = nullptr;
    } else if (const size_t sign = line.find_first_of("=:"); sign != std::string_view::npos) {
      spend_on_bytes(section.size());
      key_indent = indent;
      value = &(values[{section, replace_all(trim(line.substr(0, sign)), "-", "_")}] = line.substr(sign + 1));
    }
  });
  return values;
}

void check_setup_cfg(const SourceTree& tree, const Tree& project, std::vector<Command>& commands) {
  if (tree.text_of(setup_cfg).starts_with("\xEF\xBB\xBF"))
    return tree.report_mistake(setup_cfg, setup_cfg, "starts with a byte order mark, which setuptools cannot read");
  for (const auto& [place, whole] : parse_ini(tree.text_of(setup_cfg))) {
    const auto& [section, key] = place;
    if ((section != "metadata" && !section.starts_with("options")) || whole.contains("%(")) continue;
    const bool is_file = trim(whole).starts_with("file:");
    const std::string list = replace_all(trim(whole).substr(is_file ? 5 : 0), ",", "\n");
    std::vector<std::string> items;
    for (const std::string_view item : split_lines(list)) {
      if (!trim(item).empty()) items.emplace_back(trim(item));
    }
    // A [project] table takes the place of these settings, except for those that it calls dynamic.
    const bool is_replaced = project && strings_of(at(project, "dynamic")).empty() && key != "scripts";
    if (is_replaced) continue;
    if (key == "license_file" || key == "license_files") check_licenses(tree, setup_cfg, items, false);
    for (const std::string& item : items) {
      if (is_file || (section == "options" && key == "scripts")) {
        tree.require(setup_cfg, key, item,
                     first_of({if_only_descriptive(key),
                               only_if(section == "options.extras_require", Mitigation::optional_dependency)}));
      } else if (section == "options.entry_points" && key.ends_with("_scripts") && item.contains('=')) {
        commands.push_back(
            {setup_cfg, std::string(trim(item.substr(0, item.find('=')))), item.substr(item.find('=') + 1)});
      }
    }
  }
}

void check_build(const SourceTree& tree, const Tree& document) {
  const std::vector<std::string> backend = strings_of(at(document, "build-system.build-backend"));
  const auto is_among = [&](const std::vector<Pattern>& backends) {
    return find_match(backends, backend.empty() ? "setuptools.build_meta" : backend.front()) != nullptr;
  };
  const bool is_setuptools = is_among(tree.table.setuptools_backends);
  const auto require = [&](std::string_view key, std::optional<Mitigation> mitigation = {}) {
    for (const std::string& path : strings_of(at(document, key))) tree.require(pyproject, key, path, mitigation);
  };
  require("build-system.backend-path");
  // Poetry and maturin go by their own settings where [project] is incomplete.
  if (!at(document, "tool.poetry") && !at(document, "tool.maturin")) check_project(tree, document["project"]);
  if (!backend.empty() && backend.front().starts_with("hatchling.") && !at(document, "tool.hatch.version.source") &&
      !at(document, "project.version"))
    require("tool.hatch.version.path");
  // setuptools only warns of a missing readme. That is taken lightly if the sdist has a readme by another name.
  const auto if_misnamed = only_if(is_setuptools && has_prefix(tree.paths(), "README"), Mitigation::installs_anyway);
  require("project.readme", if_misnamed);
  require("project.readme.file", if_misnamed);
  require("project.license.file", only_if(is_setuptools, Mitigation::installs_anyway));
  check_licenses(tree, pyproject, strings_of(at(document, "project.license-files")),
                 is_among(tree.table.strict_backends));
  std::vector<Command> commands;
  const auto add_commands = [&](std::string_view key) {
    for (const auto& [name, target] : entries_of(at(document, key))) {
      if (target.is(Kind::string)) commands.push_back({pyproject, name, target.string()});
    }
  };
  add_commands("project.scripts");
  add_commands("project.gui-scripts");
  if (!backend.empty() && backend.front().starts_with("poetry.")) {
    if (!at(document, "project.readme")) require("tool.poetry.readme");
    add_commands("tool.poetry.scripts");
  }
  if (is_setuptools) {
    check_setuptools_table(tree, document);
    check_setup_cfg(tree, document["project"], commands);
    check_setup_script(tree);
  }
  check_commands(tree, commands);
}

void sdist_faults(const Context& context, Sink& sink) {
  if (context.package.members.empty()) return;
  const SourceTree tree(context, sink);
  const Member* file = tree.find(pyproject);
  // That is a finding of invalid-metadata.
  if (file == nullptr && tree.find("setup.py") == nullptr) return;
  const std::string_view toml = tree.text_of(pyproject);
  if (toml.starts_with("\xEF\xBB\xBF") || (file != nullptr && file->size > 0 && file->content == Content::data))
    return tree.report_mistake(pyproject, pyproject, "must be UTF-8 text without a byte order mark");
  Tree document;
  try {
    document = parse_toml(toml, std::string(pyproject));
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::usage) throw;
    return tree.report_mistake(pyproject, pyproject, text("is not valid TOML: {}", error.what()));
  }
  check_types(tree, document);
  check_build(tree, document);
}

void plan_sources(const Probe& /*asked*/, const Knowledge& /*table*/, ScanPlan& plan) {
  plan.texts.push_back({.files = {{"*/{pyproject.toml,setup.cfg,setup.py}"}, GlobMode::path}});
  // A top folder NAME-VERSION keeps the headers of wheels and environments out.
  plan.texts.push_back(
      {.files = {{R"(re:^[^/]+-\d[^/]*/.*\.(c|cc|cpp|cxx|cu|m|mm|h|hh|hpp|hxx)$)", "!*.data/**"}, GlobMode::path},
       .patterns = {Pattern(R"(re:include\s*")")}});
}

const RegisterFacts incomplete_sdist_facts{
    {.name = "sdist-fault",
     .summary =
         "Each file or module that an sdist's build names and the sdist lacks, and each mistake in the syntax or "
         "the types of its pyproject.toml. `harm` is possible where the build goes on without the file. `cause` is "
         "missing or mistake, and `number` the line.",
     .attributes = {"harm", "cause", "number"},
     .reads = Reads::contents,
     .plan = plan_sources,
     .skip = [](const Context& context) { return unless_format(context, {PackageFormat::sdist}); },
     .of_package = sdist_faults},
};

}  // namespace
}  // namespace wheelgate
