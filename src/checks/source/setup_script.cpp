// The files that setup.py surely needs, as far as its literals tell. Nothing is run.

#include "analysis/metadata.h"
#include "analysis/test_data.h"
#include "base/effort.h"
#include "checks/source/source_tree.h"
#include "syntax/python_summary.h"

namespace wheelgate {
namespace {

constexpr std::string_view script_name = "setup.py";

// The parser takes a file to be imported, but a build runs setup.py as the main program.
std::string as_main_program(std::string_view source) {
  return replace_all(replace_all(source, "__name__ == '__main__'", "True"), "__name__ == \"__main__\"", "True");
}

bool is_sure_on(PythonTargets targets, const PythonGuard& guard) {
  return (guard.surely & targets) != 0 && !guard.is_caught && guard.in_handler == 0;
}

PythonTargets claimed_targets(const Analysis& analysis) {
  PythonTargets targets = 0;
  for (int minor = first_python_minor; minor <= last_python_minor; ++minor) {
    if (python_range(analysis).has_series({3, static_cast<uint64_t>(minor)})) targets |= python_targets(minor);
  }
  return targets;
}

// The indexes of the functions that running the script surely calls, with that of its top level.
std::set<uint32_t> functions_run(const PythonSummary& code, PythonTargets targets) {
  std::map<std::string, uint32_t> indexes;
  for (uint32_t index = 2; index < code.functions.size(); ++index) indexes["__name__." + code.functions[index]] = index;
  std::set<uint32_t> run{PythonGuard::import_time};
  for (size_t known = 0; known != run.size();) {
    known = run.size();
    spend(50 * code.uses.size());
    for (const PythonUse& use : code.uses) {
      const bool is_made = is_sure_on(targets, use.guard) && use.guard.in_try == 0 && run.contains(use.guard.function);
      if (use.kind == PythonUse::Kind::call && is_made && indexes.contains(use.target)) run.insert(indexes[use.target]);
    }
  }
  return run;
}

// The script's own functions, such as the customary `read`, that open their first parameter before any branch.
std::vector<std::string> reading_helpers(std::string_view source) {
  static const Pattern definition(R"(re:(?m)^def (\w+)\(\*?(\w+)[^\n]*:\r?\n((?:[ \t][^\n]*\n|\r?\n)*))");
  static const Pattern branch(R"(re:^\s*(if|try|for|while)\b|exists|is_?file|suppress|write|["'][wax]b?\+?["'])");
  static const Pattern opening(R"(re:\b(open|read_text|read_bytes)\()");
  static const Pattern word(R"(re:(\w+))");
  spend(100 * source.size());
  std::vector<std::string> helpers;
  for (const auto& parts : definition.captures(source)) {
    std::set<std::string> holders{parts[1]};  // the variables that are made from the parameter
    for (const std::string_view line : split_lines(parts[2])) {
      if (branch.matches(line)) break;
      const auto words = word.captures(line);
      if (std::ranges::none_of(words, [&](const auto& one) { return holders.contains(one[0]); })) continue;
      if (opening.matches(line)) {
        // The parameter must be in what is opened, and not only on the same line.
        const size_t call = line.find("open(");
        const bool is_method = call == std::string_view::npos || line.substr(0, call).ends_with(").");
        const bool is_opened = is_method || std::ranges::any_of(word.captures(line.substr(call)), [&](const auto& one) {
                                 return holders.contains(one[0]);
                               });
        if (is_opened && !line.contains(" if ")) helpers.push_back(parts[0]);
        break;
      }
      if (line.contains(" = ")) holders.insert(words[0][0]);
    }
  }
  return helpers;
}

struct Script {
  const SourceTree& tree;
  std::string source = as_main_program(tree.text_of(script_name));
  PythonSummary code = summarize_python(source);
  std::optional<Mitigation> if_makes_files =
      only_if(find_match(tree.table.makes_files, source) != nullptr, Mitigation::build_may_add_it);
  bool changes_folder = source.contains("chdir");
  PythonTargets targets = claimed_targets(tree.context);

  bool is_sure(const PythonGuard& guard) const { return is_sure_on(targets, guard); }

  // Some helpers are meant to be copied into the project, unless the build requires them.
  void check_imports() const {
    for (const PythonImport& import : code.imports) {
      if (!is_sure(import.guard) || import.guard.function != PythonGuard::import_time) continue;
      const bool is_copied = std::ranges::contains(tree.table.copied_modules, import.module) &&
                             tree.with_stem(import.module).empty() &&
                             !tree.text_of("pyproject.toml").contains('"' + import.module) &&
                             !tree.text_of("pyproject.toml").contains('\'' + import.module);
      if (is_copied || (is_own_name(tree.context.package, import.module.substr(0, import.module.find('.'))) &&
                        lacks_module(tree, import.module)))
        tree.report(script_name, import.module, "is imported, but is not in the sdist",
                    is_copied ? std::nullopt : if_makes_files, import.line);
    }
  }

  // A script for Python 2 is no fault unless Requires-Python rules that out.
  void check_syntax() const {
    if (!code.fault || code.fault->valid_before != 0 || code.fault->is_unknown_codec) return;
    if (!python_range(tree.context).has_series({2, 7}))
      tree.report_mistake(script_name, script_name, "is not valid Python: " + code.fault->message, code.fault->line);
  }

  void report_read(std::string_view path, uint32_t line) const {
    const bool is_written_by_hand = find_match(tree.table.written_by_hand, base_name(path)) != nullptr;
    tree.report(script_name, path, "is read, but is not in the sdist",
                is_written_by_hand ? std::nullopt : if_makes_files, line);
  }

  void check_reads() const {
    const std::set<uint32_t> run = functions_run(code, targets);
    std::set<std::string_view> written;
    for (const PythonRead& read : code.reads) {
      if (read.is_written) written.insert(read.path);
    }
    for (const PythonRead& read : code.reads) {
      if (read.anchor == PythonRead::Anchor::package || !is_sure(read.guard) || !run.contains(read.guard.function))
        continue;
      if (written.contains(read.path) || (changes_folder && !tree.with_stem(stem_of(read.path)).empty())) continue;
      if (!tree.has(read.path)) report_read(read.path, read.line);
    }
  }

  // A helper may add a folder, a prefix or a suffix to its argument, so any file of that name will do.
  void check_helper_calls() const {
    const std::vector<std::string> helpers = reading_helpers(source);
    spend(helpers.size() * source.size());
    const std::vector<std::string_view> names(helpers.begin(), helpers.end());
    for (const PythonCall& call : find_python_calls(source, names)) {
      if (!is_sure(call.guard) || call.guard.in_try != 0 || call.guard.function != PythonGuard::import_time) continue;
      if (call.arguments.empty() || call.arguments[0].values.size() != 1) continue;
      const std::string& path = call.arguments[0].values[0];
      const auto is_alike = [&](std::string_view other) { return base_name(other).contains(base_name(path)); };
      spend(20 * tree.paths().size());
      if (!tree.has(path) && std::ranges::none_of(tree.paths(), is_alike)) report_read(path, call.line);
    }
  }

  void check_setup_call(const PythonCall& call) const {
    for (const auto& [keyword, values] : call.arguments) {
      for (const std::string& value : values) {
        if (keyword == "scripts" && !(changes_folder && tree.may_supply(value)))
          tree.require(script_name, keyword, value, if_makes_files);
        if (keyword != "packages" || !value.contains('.')) continue;
        // A second mention may be in package_dir, which can give the package any folder.
        spend(source.size());
        const bool is_named_once = source.find(value) == source.rfind(value);
        if (is_named_once && tree.with_stem(base_name(replace_all(value, ".", "/"))).empty())
          tree.report(script_name, value, "is named by packages, and has no folder in the sdist", if_makes_files);
      }
    }
  }

  void check_calls() const {
    static constexpr std::string_view names[] = {"setup",        "glob",         "Extension", "Pybind11Extension",
                                                 "CppExtension", "CUDAExtension"};
    std::vector<std::string> sources;
    std::vector<std::string> globbed;
    bool has_unknown_sources = false;
    bool is_optional = false;
    for (const PythonCall& call : find_python_calls(source, names)) {
      if (!is_sure(call.guard) || call.guard.in_try != 0) continue;
      if (call.function == "setup") {
        check_setup_call(call);
      } else if (call.guard.function != PythonGuard::import_time) {
        continue;
      }
      for (size_t index = 0; index < call.arguments.size(); ++index) {
        const auto& [keyword, values] = call.arguments[index];
        if (call.function == "glob" && index == 0 && values.size() == 1 && values[0].contains('/'))
          globbed.append_range(tree.matching(values[0]));
        if (!call.function.ends_with("Extension")) continue;
        is_optional |= keyword == "optional";
        if (keyword != "sources" && (index != 1 || !keyword.empty())) continue;
        sources.append_range(values);
        has_unknown_sources |= values.empty();
      }
    }
    for (const std::string& path : globbed) {
      if (has_unknown_sources && find_match(tree.table.compiled, path) != nullptr) sources.push_back(path);
    }
    check_extension(tree, script_name, sources,
                    first_of({if_makes_files, only_if(is_optional, Mitigation::installs_anyway)}));
  }
};

}  // namespace

void check_setup_script(const SourceTree& tree) {
  const Script script{tree};
  script.check_syntax();
  script.check_imports();
  script.check_reads();
  script.check_helper_calls();
  script.check_calls();
}

}  // namespace wheelgate
