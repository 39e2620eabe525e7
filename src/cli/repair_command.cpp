#include "cli/repair_command.h"

#include <CLI/CLI.hpp>

#include "base/text.h"
#include "cli/console.h"
#include "cli/options.h"
#include "platform/host.h"
#include "report/commands.h"

namespace wheelgate {
namespace {

struct Refused {
  const char* names;
  bool takes_value;
  const char* advice;
};

constexpr std::array refused{
    Refused{"--patcher", true, "wheelgate edits the files itself, so leave it out"},
    Refused{"--executable-path", true, "name the folder of the libraries with --library-path"},
    Refused{"--ignore-missing-dependencies", false, "name each library that may be missing with --exclude"},
    Refused{"--no-sanitize-rpaths", false, "start the paths that are to stay with @loader_path"},
    Refused{"-d,--dylibs-only", false, "wheelgate knows binaries by their contents, so leave it out"},
    Refused{"--include,--add-dll", true, "put the DLL into the wheel when you build it; what it needs is then bundled"},
    Refused{"--include-symbols", false, "put the .pdb files into the wheel when you build it"},
    Refused{"--include-imports", false,
            "put the .lib files into the wheel, and keep their DLLs' names with --no-mangle"},
    Refused{"--with-mangle", false, "DLLs that are in the wheel keep their names, so leave it out"},
    Refused{"--custom-patch", false, "the hook goes before the first statement of __init__.py, so leave it out"},
    Refused{"--extract-dir", true, "set TMPDIR to choose where scratch files go"},
};

// A repeatable option whose value may be a list, as delvewheel's are. A glob's braces and an expression stay whole.
CLI::Option* add_list(CLI::App& app, const char* names, std::vector<std::string>& items, const std::string& separators,
                      const char* help) {
  const auto add = [&items, separators](const std::vector<std::string>& values) {
    for (std::string value : values) {
      const auto is_separator = [&](char c) { return separators.contains(c); };
      if (!value.starts_with("re:")) std::ranges::replace_if(value, is_separator, '\n');
      for (const std::string_view item : split(value, '\n')) {
        if (!trim(item).empty()) items.emplace_back(trim(item));
      }
    }
  };
  return app.add_option_function<std::vector<std::string>>(names, add, help)->allow_extra_args(false);
}

// --help does not show these. docs/peers.md does.
void add_peer_options(CLI::App& app, RepairSettings& settings, Run& run) {
  const auto hidden = [](CLI::Option* option) { return option->group(""); };
  settings.adds_earned_tag = true;
  hidden(app.add_flag_callback("--only-plat", [&] { settings.adds_earned_tag = false; }));
  hidden(
      app.add_flag_callback("--disable-isa-ext-check", [&] { run.rules.ignore.emplace_back("cpu-level-too-high"); }));
  hidden(add_list(app, "--ldpaths", settings.library_path, {path_list_separator}, ""))
      ->each([&](const std::string& /*folders*/) { settings.searches_system = false; });
  hidden(add_list(app, "--add-path", settings.library_path, {path_list_separator, ';'}, ""));
  hidden(add_list(app, "--no-dll", settings.excluded, ":;", ""));
  hidden(add_list(app, "--require-archs", settings.required_machines, ",", ""));
  hidden(app.add_option("--require-target-macos-version", settings.macos_target));
  // These ask for what is always done.
  for (const char* names : {"-v,--verbose", "-k,--check-archs", "--sanitize-rpaths", "--analyze-existing",
                            "--analyze-existing-exes", "--ignore-existing,--ignore-in-wheel", "--no-diagnostic"})
    hidden(app.add_flag(names));
  hidden(app.add_option("--namespace-pkg"));
  for (const Refused& option : refused) {
    hidden(option.takes_value ? app.add_option(option.names) : app.add_flag(option.names))
        ->each([&option](const std::string& /*value*/) {
          fail(ErrorKind::usage, "{} is not supported: {}", replace_all(option.names, ",", " or "), option.advice);
        });
  }
}

std::string note_on_warnings(const RepairResult& result, const RepairOptions& options, const Redactor& redactor) {
  const std::string note = text("  note   the new wheel has warnings from {}", count_of(result.warnings, "rule"));
  if (options.is_dry_run || result.output.empty()) return note + '\n';
  return text("{}; to see them, run: wheelgate check --all {}\n", note,
              printable(redactor.hidden(path_word(result.output))));
}

}  // namespace

void add_repair_options(CLI::App& app, Arguments& arguments, Run& run) {
  RepairOptions& options = arguments.repair;
  RepairSettings& settings = options.settings;
  add_operands(app, "WHEEL", arguments.operands, "Wheels, or folders of them");
  app.add_option("-w,--wheel-dir", options.folder, "Where the new wheels go (default: wheelhouse)")->type_name("DIR");
  app.add_flag("--dry-run", options.is_dry_run, "Print what would be done, and write nothing");
  app.add_option("--plat", settings.platform, "The platform tag (default: the most portable that the binaries allow)")
      ->type_name("TAG");
  app.add_flag("--no-update-tags", settings.keeps_tags, "Keep the wheel's tags");
  app.add_flag("--strip", settings.strips, "Remove debug information and symbol tables (not for macOS)");
  as_number(
      app.add_option("-z,--zip-compression-level", options.level, "For new and changed files, 0 to 9 (default: 4)"),
      "N", 0, 9);
  app.add_flag("--allow-pure-python-wheel", settings.allows_pure_wheel,
               "Copy a pure-Python wheel, instead of refusing it");

  start_group(app, help_group::libraries);
  add_list(app, "--library-path", settings.library_path, {path_list_separator}, "Also look for libraries here")
      ->type_name("DIR");
  app.add_option("--sysroot", settings.sysroot, "Look in this folder's system libraries, and not in this machine's")
      ->type_name("DIR");
  add_list(app, "-e,--exclude", settings.excluded, ":;", "Do not bundle these libraries")->type_name("GLOB");
  add_list(app, "--no-mangle", settings.unmangled, ":;", "Add no hash to the names of these libraries")
      ->type_name("GLOB");
  app.add_flag_callback(
      "--no-mangle-all", [&] { settings.unmangled.emplace_back("*"); }, "Add no hash to any library's name");
  app.add_option("-L,--lib-sdir", settings.folder_suffix,
                 "Their folder's suffix (default: .libs, or .dylibs for macOS)")
      ->type_name("SUFFIX");
  add_peer_options(app, settings, run);
  app.footer(R"(Examples:
  wheelgate repair dist/*.whl -w wheelhouse
  wheelgate repair dist/*.whl --library-path build/lib --plat manylinux_2_28_x86_64 --dry-run
  wheelgate repair dist/*.whl --exclude 'libcublas*' --with deps/)");
}

ExitStatus run_repair(Run& run, const Arguments& arguments) {
  run.rules.builtin_tests = BuiltinTests::skip;
  RepairOptions options = arguments.repair;
  const Painter& paint = options.paint = arguments.report.paint;
  ExitStatus status = exit_pass;
  for (const RepairResult& result : repair(run, arguments.operands, options)) {
    std::string lines = paint(Style::bold, printable(run.redactor.hidden(result.input))) + '\n';
    for (const std::string& step : result.steps) lines += text("  {}\n", printable(step));
    if (!result.report.empty()) lines += '\n' + result.report;
    if (result.warnings > 0 && result.errors.empty()) lines += note_on_warnings(result, options, run.redactor);
    print_report(lines);
    for (const std::string& error : result.errors) print_error(run.redactor, text("{}: {}", result.input, error));
    const std::string output = printable(run.redactor.hidden(result.output));
    print_report(output.empty()       ? paint(Style::red, "Nothing was written.") + '\n'
                 : options.is_dry_run ? text("Would write {}\n", output)
                                      : text("{} {}\n", paint(Style::green, "Wrote"), output));
    if (result.verdict != Verdict::pass)
      status = std::max(status, result.verdict == Verdict::fail ? exit_findings : exit_incomplete);
  }
  return status;
}

}  // namespace wheelgate
