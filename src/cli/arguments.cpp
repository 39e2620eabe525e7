// The commands and their options. repair_command.cpp has those of `repair`.

#include <filesystem>

#include <CLI/CLI.hpp>

#include "base/text.h"
#include "cli/commands.h"
#include "cli/completions.h"
#include "cli/console.h"
#include "cli/options.h"
#include "cli/repair_command.h"
#include "platform/host.h"
#include "policy/embedded.h"
#include "report/report.h"

namespace wheelgate {
namespace {

class Parser {
 public:
  explicit Parser(Run& run) : run_(run) {
    start_group(app_, help_group::general);
    app_.set_help_flag("-h,--help", "Show this help");
    app_.set_version_flag("--version", text("wheelgate {}", program_version), "Show the version");
    app_.require_subcommand(0, 1);
    app_.allow_windows_style_options(false);  // a path may start with a slash
    app_.footer(R"(Examples:
  wheelgate check dist/
  wheelgate check --help

The exit status is 0 for a pass, 1 for errors in a package, and 2 if the work could not be done.)");
    add_check();
    add_inspect();
    add_size();
    add_diff();
    add_release();
    add_deps();
    add_repair();
    add_sbom();
    add_init();
    add_explain();
    add_rules();
    add_completions();
  }

  std::optional<Arguments> parse(int argc, char** argv) {
    std::vector<std::string> words(argv + std::min(argc, 1), argv + argc);
    if (!words.empty() && words.front() == completion_request) {
      print_report(complete(syntax_of(app_), std::span(words).subspan(1)));
      return std::nullopt;
    }
    if (!words.empty() && words.front() == "help") {
      words.erase(words.begin());
      words.emplace_back("--help");
    }
    // CLI11 takes a word in brackets for a list, so it would read "dist" for a folder named "[dist]".
    for (std::string& word : words) {
      if (std::error_code ignored; word.starts_with('[') && std::filesystem::exists(word, ignored))
        word.insert(0, "./");
    }
    std::ranges::reverse(words);  // as CLI11 takes them
    try {
      app_.parse(words);
    } catch (const CLI::CallForVersion& version) {
      print_report(text("{}\n", version.what()));
      return std::nullopt;
    } catch (const CLI::CallForHelp& request) {
      if (!app_.remaining().empty()) refuse_usage(app_, request);
      print_report(render_help(syntax_of(chosen_command(app_))));
      return std::nullopt;
    } catch (const CLI::ParseError& error) {
      refuse_usage(chosen_command(app_), error);
    }
    if (arguments_.command == nullptr) {
      const CLI::App& chosen = chosen_command(app_);
      write_to(StandardStream::error, render_help(syntax_of(chosen)) + '\n');
      fail(ErrorKind::usage, "a command is needed, as in `wheelgate {}`",
           &chosen == &app_ ? "check dist/" : "rules list");
    }
    for (const std::string& setting : limits_) run_.limits.set(setting);
    arguments_.report.fail_on = fail_on_ == "warning" ? Severity::warning : Severity::error;
    arguments_.report.paint = {has_color(color_)};
    return arguments_;
  }

 private:
  CLI::App& command(CLI::App& parent, const char* name, const char* description, decltype(Arguments::command) run) {
    CLI::App& app = *parent.add_subcommand(name, description);
    app.callback([this, run] { arguments_.command = run; });
    start_group(app, help_group::rules);
    app.add_option("--config", run_.rules.config, "Use this rule file, and not the nearest wheelgate.toml")
        ->type_name("FILE");
    add_repeatable(app, "--extend", run_.rules.extend, "FILE", "Add a rule file, or a pack such as builtin:pypi");
    start_group(app, help_group::general);
    add_choice(app, "--color", color_, {"auto", "always", "never"},
               "When to use colour (default: auto, which honours NO_COLOR)");
    start_group(app, help_group::own);
    return app;
  }

  void add_selection(CLI::App& app) {
    start_group(app, help_group::rules);
    add_repeatable(app, "--select", run_.rules.select, "ID,...",
                   "Run only these rules; globs such as 'missing-*' work");
    add_repeatable(app, "--ignore", run_.rules.ignore, "ID,...", "Do not run these rules; globs work here too");
  }

  void add_resources(CLI::App& app) {
    start_group(app, help_group::general);
    as_number(app.add_option("-j,--jobs", run_.jobs, "How many threads to use (default: one for each core)"), "N", 1,
              1024);
    add_repeatable(app, "--limit", limits_, "NAME=SIZE", "Raise a safety limit, such as text-size=1GiB");
  }

  void add_scanning(CLI::App& app) {
    start_group(app, help_group::systems);
    add_repeatable(app, "--target", run_.rules.targets, "NAME",
                   "A system or GPU that it must work on, such as ubuntu-20.04 or sm_90");
    add_repeatable(app, "--with", run_.alongside, "PATH",
                   "Packages that are installed beside it, such as its dependencies; they are not checked themselves");
    add_resources(app);
  }

  void add_text_or_json(CLI::App& app) {
    add_choice(app, "--format", arguments_.report.format, {"text", "json"}, "How to print (default: text)");
  }

  void add_reporting(CLI::App& app) {
    ReportOptions& report = arguments_.report;
    std::vector<std::string> formats;
    for (const Format& format : report_formats()) formats.emplace_back(format.name);
    start_group(app, help_group::report);
    add_choice(app, "--format", report.format, formats, "How to print the report (default: text)");
    add_repeatable(app, "--output", report.outputs, "FORMAT=FILE", "Also write a report, as in html=report.html");
    app.add_flag("--all", report.shows_all, "Show minor warnings, and long lists in full");
    add_choice(app, "--fail-on", fail_on_, {"error", "warning"}, "With warning, warnings fail the run too");
    start_group(app, help_group::accepting);
    app.add_option("--write-baseline", report.new_baseline, "Write today's findings to this file, and accept them")
        ->type_name("FILE");
    app.add_option("--baseline", report.baseline, "Accept the findings in this file, and report only new ones")
        ->type_name("FILE");
    app.add_flag("--show-waivers", report.shows_waivers, "Print the lines for wheelgate.toml that accept each finding");
  }

  // After add_scanning.
  void add_index(CLI::App& app) {
    IndexOptions& index = run_.index;
    start_group(app, help_group::index);
    auto* url =
        app.add_option("-i,--index-url", index.url, "The index (default: the rule file's, or else pip's or uv's)");
    url->type_name("URL");
    auto* extra = add_repeatable(app, "--extra-index-url", index.extra_urls, "URL", "Another index, as for pip");
    if (app.get_name() != "deps") {
      add_repeatable(app, "-c,--channel", index.channels, "URL", "A conda channel or its name, in place of an index")
          ->excludes(url, extra);
      app.add_flag("--conda", index.is_conda, "Use the channels of your conda client")->excludes(url, extra);
      as_number(app.add_option("--wait", index.wait, "Wait for the release to appear (600 if no number follows)"),
                "[SECONDS]", 0, 1'000'000)
          ->expected(0, 1)
          ->default_str("600");
    }
    app.add_flag("--deep", index.is_deep, "Download whole files, verify their hashes and check their contents");
    as_number(app.add_option("--timeout", index.timeout, "How long a server may be silent (default: 30)"), "SECONDS", 1,
              86400);
    as_number(app.add_option("--retries", index.retries, "How often to repeat a failed request (default: 4)"), "N", 0,
              1'000'000);
    app.parse_complete_callback([this, &app] {
      if (app.count("--jobs") > 0) run_.index.connections = run_.jobs;
    });
  }

  void add_check() {
    CLI::App& app = command(app_, "check", "Check that packages will install, import and load", run_check);
    add_operands(app, "PATH", arguments_.operands,
                 "Wheels, sdists, conda packages, archives, binaries, environments, or folders of packages");
    add_selection(app);
    add_scanning(app);
    add_reporting(app);
    start_group(app, help_group::report);
    app.add_option("--snapshot", arguments_.report.snapshot,
                   "Also write a small file that stands in for the packages in a later check or diff")
        ->type_name("FILE");
    app.footer(R"(Examples:
  wheelgate check dist/
  wheelgate check dist/ --extend builtin:pypi --output html=report.html
  wheelgate check dist/ --with deps/ --target ubuntu-20.04)");
  }

  void add_inspect() {
    CLI::App& app = command(app_, "inspect", "Show what a package holds and needs, without judging it", run_inspect);
    add_operand(app, "PACKAGE", arguments_.operands, "One package, binary or environment");
    add_repeatable(app, "--fact", arguments_.facts, "NAME,...",
                   "List one kind of detail in place of the summary, such as dependency, export, rpath or file-size")
        ->delimiter(',');
    add_repeatable(app, "--files", arguments_.files, "GLOB", "Look only at these files of the package");
    app.add_flag("--all", arguments_.report.shows_all, "Leave nothing out of the summary");
    add_text_or_json(app);
    add_selection(app);
    add_scanning(app);
    app.footer(R"(Examples:
  wheelgate inspect dist/*.whl
  wheelgate inspect dist/*.whl --fact export --files '**/*.so')");
  }

  void add_size() {
    CLI::App& app = command(app_, "size", "Show why a package is so large, and what would make it smaller", run_size);
    add_operand(app, "PACKAGE", arguments_.operands, "One package, binary or environment");
    add_repeatable(app, "--files", arguments_.files, "GLOB", "Count only these files of the package");
    app.add_flag("--all", arguments_.report.shows_all, "Show every row");
    add_text_or_json(app);
    add_resources(app);
    app.footer(R"(Examples:
  wheelgate size dist/*.whl
  wheelgate size dist/*.whl --files '**/*.so' --all)");
  }

  void add_diff() {
    CLI::App& app = command(app_, "diff", "Show what changed between two releases, and what that breaks", run_diff);
    add_operand(app, "OLD", arguments_.operands,
                "A package, a snapshot, a folder of them, or NAME==VERSION on an index");
    add_operand(app, "NEW", arguments_.operands, "What to compare with it, in any of the same forms");
    add_selection(app);
    add_scanning(app);
    add_index(app);
    add_reporting(app);
    app.footer(R"(Examples:
  wheelgate diff last-release/ dist/
  wheelgate diff demo==1.4.0 dist/)");
  }

  void add_release() {
    CLI::App& app = command(app_, "release", "Check a release as an index or a conda channel serves it", run_release);
    add_operands(app, "RELEASE", arguments_.operands,
                 "NAME or NAME==VERSION, or the local files that you uploaded, or the name and then the files");
    add_selection(app);
    add_scanning(app);
    add_index(app);
    add_reporting(app);
    app.footer(R"(Examples:
  wheelgate release torch==2.2.0
  wheelgate release dist/ --wait 600
  wheelgate release zlib --channel conda-forge --deep)");
  }

  void add_deps() {
    CLI::App& app = command(app_, "deps", "Check that your requirements will install on other systems", run_deps);
    add_operand(app, "FILE", arguments_.operands, "A requirements file, pylock.toml, uv.lock or pyproject.toml");
    DepsOptions& wanted = arguments_.deps;
    const auto add_names = [&](const char* flag, std::vector<std::string>& names, const char* type, const char* help) {
      add_repeatable(app, flag, names, type, help)->delimiter(',');
    };
    add_repeatable(app, "--target", run_.rules.targets, "NAME",
                   "A system to install on, such as rhel-9; one is needed");
    add_names("--python", wanted.pythons, "X.Y,...", "Use this Python with a current pip (default: each system's own)");
    add_names("--machine", wanted.machines, "NAME,...", "A processor such as aarch64 (default: x86_64)");
    add_names("--extra", wanted.extras, "NAME,...", "Also install this extra of the project");
    add_names("--group", wanted.groups, "NAME,...", "Also install this dependency group");
    app.add_flag("--only-binary", wanted.is_binary_only, "Take no sdist, even if that means an older version");
    add_repeatable(app, "--with", run_.alongside, "PATH", "With --deep, packages that will be installed as well");
    add_selection(app);
    add_resources(app);
    add_index(app);
    start_group(app, help_group::report);
    add_text_or_json(app);
    app.add_flag("--all", arguments_.report.shows_all, "With --deep, show warnings, and long lists in full");
    add_choice(app, "--fail-on", fail_on_, {"error", "warning"}, "With warning, a build from source fails the run too");
    app.footer(R"(Examples:
  wheelgate deps requirements.txt --target rhel-8 --python 3.12
  wheelgate deps uv.lock --target debian-12 --target alpine-3.22 --machine x86_64,aarch64 --deep)");
  }

  void add_repair() {
    CLI::App& app = command(app_, "repair",
                            "Copy the libraries that wheels need into them, and give them portable tags", run_repair);
    add_repair_options(app, arguments_, run_);
    start_group(app, help_group::rules);
    add_repeatable(app, "--ignore", run_.rules.ignore, "ID,...", "Write the new wheel even if it breaks these rules");
    add_scanning(app);
  }

  void add_sbom() {
    CLI::App& app = command(app_, "sbom", "List the software in a package as a bill of materials", run_sbom);
    add_operand(app, "PACKAGE", arguments_.operands, "One package, environment or container image");
    add_choice(app, "--format", arguments_.report.format, {"cyclonedx", "spdx"}, "The standard (default: cyclonedx)");
    add_scanning(app);
    app.footer(R"(Examples:
  wheelgate sbom dist/*.whl > sbom.cdx.json
  wheelgate sbom .venv --format spdx)");
  }

  void add_init() {
    CLI::App& app =
        command(app_, "init", "Write a first wheelgate.toml from packages that you know are good", run_init);
    add_operands(app, "PATH", arguments_.operands, "Packages, or folders of them");
    add_scanning(app);
    app.footer(R"(Examples:
  wheelgate init dist/)");
  }

  void add_explain() {
    CLI::App& app = command(app_, "explain", "Say why a rule matters, and how to fix what it finds", run_explain);
    add_operand(app, "NAME", arguments_.operands,
                "A rule, as a report names it in brackets, or a name that `inspect --fact` takes");
    app.footer(R"(Examples:
  wheelgate explain unresolved-library
  wheelgate explain rpath)");
  }

  void add_rules() {
    CLI::App& rules = *app_.add_subcommand("rules", "List or test the rules")->require_subcommand(0, 1);
    rules.footer(R"(Examples:
  wheelgate rules list
  wheelgate rules test)");
    CLI::App& listing = command(rules, "list", "List the rules, and say which are on", run_rules_list);
    add_text_or_json(listing);
    add_selection(listing);
    listing.footer(R"(Examples:
  wheelgate rules list
  wheelgate rules list --extend builtin:pypi --format json)");
    CLI::App& test = command(rules, "test", "Run the [[test]] examples in your rule files", run_rules_test);
    test.add_flag("--builtin", arguments_.tests_builtin, "Also run the examples of the built-in rules");
    test.add_flag("--show", arguments_.shows_reports, "Print the report on each example that breaks its rule");
    test.footer(R"(Examples:
  wheelgate rules test
  wheelgate rules test --builtin)");
  }

  void add_completions() {
    CLI::App& app = *app_.add_subcommand("completions", "Print the script that sets up Tab completion in a shell");
    app.callback([this] { arguments_.command = run_completions; });
    add_choice(app, "SHELL", arguments_.shell, {"bash", "zsh", "fish"}, "bash, zsh or fish")->required();
    app.footer(R"help(Examples:
  eval "$(wheelgate completions bash)"
  eval "$(wheelgate completions zsh)"
  wheelgate completions fish | source)help");
  }

  CLI::App app_{"Check that wheels and conda packages will work for their users, without running them", "wheelgate"};
  Run& run_;
  Arguments arguments_;
  std::string color_ = "auto";
  std::string fail_on_;
  std::vector<std::string> limits_;
};

}  // namespace

std::optional<Arguments> parse_arguments(int argc, char** argv, Run& run) { return Parser(run).parse(argc, argv); }

}  // namespace wheelgate
