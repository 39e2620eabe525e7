#include <sstream>

#include <CLI/CLI.hpp>

#include "base/text.h"
#include "cli/commands.h"
#include "cli/completions.h"
#include "cli/console.h"
#include "cli/repair_command.h"
#include "platform/host.h"
#include "policy/embedded.h"
#include "report/report.h"

namespace wheelgate {
namespace {

CommandSyntax syntax_of(const CLI::App& app) {
  CommandSyntax syntax{app.get_name(), app.get_description()};
  for (const CLI::Option* option : app.get_options()) {
    if (option->get_group().empty()) continue;
    const std::string letter = option->get_snames().empty() ? "" : "-" + option->get_snames().front();
    const std::string type = option->get_items_expected_max() == 0 ? "" : option->get_type_name();
    syntax.arguments.push_back({option->get_name(), letter, type, option->get_description()});
  }
  for (const CLI::App* inner : app.get_subcommands({})) syntax.commands.push_back(syntax_of(*inner));
  return syntax;
}

class Parser {
 public:
  explicit Parser(Run& run) : run_(run) {
    app_.set_version_flag("--version", text("wheelgate {}", program_version));
    app_.require_subcommand(0, 1);
    app_.footer(
        "Examples:\n  wheelgate check dist/\n  wheelgate check --help\n\n"
        "Exit status: 0 passed, 1 findings, 2 bad usage, bad rules or an incomplete audit.");
    add_check();
    add_inspect();
    add_size();
    add_sbom();
    add_release();
    add_deps();
    add_diff();
    add_repair();
    add_init();
    add_explain();
    add_rules();
    add_completions();
  }

  std::optional<Arguments> parse(int argc, char** argv) {
    if (argc > 1 && argv[1] == completion_request) {
      print_report(complete(syntax_of(app_), std::vector<std::string>(argv + 2, argv + argc)));
      return std::nullopt;
    }
    if (argc > 1 && argv[1][0] != '-') expect_command(argv[1]);
    try {
      app_.parse(argc, argv);
    } catch (const CLI::Success& request) {
      std::ostringstream answer;
      app_.exit(request, answer);
      print_report(answer.str());
      return std::nullopt;
    } catch (const CLI::ParseError& error) {
      fail(ErrorKind::usage, "{}; see --help", error.what());
    }
    if (arguments_.command == nullptr) {
      write_to(StandardStream::error, run_.redactor.hidden(app_.help()));
      fail(ErrorKind::usage, "a command is needed, such as: wheelgate check dist/");
    }
    for (const std::string& setting : limits_) run_.limits.set(setting);
    arguments_.report.fail_on = fail_on_ == "warning" ? Severity::warning : Severity::error;
    arguments_.report.paint = {has_color(color_)};
    return arguments_;
  }

 private:
  void expect_command(const std::string& word) {
    std::vector<std::string> names;
    for (const CLI::App* known : app_.get_subcommands({})) names.push_back(known->get_name());
    if (std::ranges::contains(names, word)) return;
    fail(ErrorKind::usage, "unknown command '{}': expected one of {}{}", word, join(names, ", "),
         suggestion(word, names));
  }

  CLI::App& command(CLI::App& parent, const char* name, const char* description, decltype(Arguments::command) run) {
    CLI::App& app = *parent.add_subcommand(name, description);
    app.callback([this, run] { arguments_.command = run; });
    app.add_option("--config", run_.rules.config, "The rule file, in place of the nearest one")->type_name("FILE");
    list(app, "--extend", run_.rules.extend, "FILE", "Also load a rule file, or a pack as builtin:NAME");
    choice(app, "--color", color_, {"auto", "always", "never"}, "When to use colour; auto honours NO_COLOR");
    return app;
  }

  // A repeatable flag that takes one word each time, so that it never swallows a PATH.
  static CLI::Option* list(CLI::App& app, const char* flag, std::vector<std::string>& words, const char* type,
                           const char* help) {
    return app.add_option(flag, words, help)->type_name(type)->allow_extra_args(false);
  }

  static void choice(CLI::App& app, const char* flag, std::string& word, const std::vector<std::string>& choices,
                     const char* help) {
    app.add_option(flag, word, help)->check(CLI::IsMember(choices).description(""))->type_name(join(choices, "|"));
  }

  void add_selection(CLI::App& app) {
    list(app, "--select", run_.rules.select, "ID,...", "Run only these rules; takes globs");
    list(app, "--ignore", run_.rules.ignore, "ID,...", "Do not run these rules; takes globs");
  }

  void add_scanning(CLI::App& app) {
    list(app, "--with", run_.alongside, "PATH", "Packages that will be installed alongside; read, not audited");
    list(app, "--target", run_.rules.targets, "NAME", "A system such as ubuntu-20.04, or a GPU such as sm_90");
    app.add_option("-j,--jobs", run_.jobs, "Threads to use; all cores by default")
        ->check(CLI::Range(1, 1024).description(""))
        ->type_name("N");
    list(app, "--limit", limits_, "NAME=VALUE", "Raise a limit on what one input may take, such as text-size=1GiB");
  }

  void add_reporting(CLI::App& app) {
    std::vector<std::string> formats;
    for (const Format& format : report_formats()) formats.emplace_back(format.name);
    choice(app, "--fail-on", fail_on_, {"error", "warning"}, "The least severity that fails; error by default");
    choice(app, "--format", arguments_.report.format, formats, "The report on standard output");
    list(app, "--output", arguments_.report.outputs, "FORMAT=FILE", "Also write a report to a file");
    app.add_flag("--all", arguments_.report.shows_all, "Show minor warnings, and long lists in full");
    app.add_flag("--show-waivers", arguments_.report.shows_waivers, "Print the waiver that would cover each finding");
    app.add_option("--baseline", arguments_.report.baseline, "Accept the findings that this file lists")
        ->type_name("FILE");
    app.add_option("--write-baseline", arguments_.report.new_baseline,
                   "Accept today's findings, and list them in this file")
        ->type_name("FILE");
  }

  void add_check() {
    CLI::App& app = command(app_, "check", "Audit packages", run_check);
    app.add_option("PATH", arguments_.operands, "Packages, archives, binaries, or folders of them")
        ->required()
        ->type_name("");
    add_selection(app);
    add_scanning(app);
    add_reporting(app);
    app.add_option("--snapshot", arguments_.report.snapshot,
                   "Also write what a later check or diff of the release needs")
        ->type_name("FILE");
    app.footer(
        "Examples:\n  wheelgate check dist/\n  wheelgate check dist/ --extend builtin:pypi --output sarif=audit.sarif\n"
        "  wheelgate check demo.whl --with deps/ --target ubuntu-20.04 --target sm_90");
  }

  // After add_scanning.
  void add_index(CLI::App& app) {
    IndexOptions& index = run_.index;
    auto* url = app.add_option("-i,--index-url", index.url, "The index; else the rule file's, else that of pip or uv");
    url->type_name("URL");
    auto* extra = list(app, "--extra-index-url", index.extra_urls, "URL", "Another index, as for pip");
    if (app.get_name() != "deps") {
      list(app, "-c,--channel", index.channels, "URL", "A conda channel, or its name")->excludes(url, extra);
      app.add_flag("--conda", index.is_conda, "Use the channels of your conda client")->excludes(url, extra);
      app.add_option("--wait", index.wait, "How long to wait for the release to appear; 600 if no number follows")
          ->expected(0, 1)
          ->default_str("600")
          ->type_name("SECONDS");
    }
    app.add_flag("--deep", index.is_deep, "Fetch whole files, verify their hashes and audit their contents");
    app.add_option("--timeout", index.timeout, "How long a server may be silent; 30 by default")
        ->check(CLI::Range(1, 86400).description(""))
        ->type_name("SECONDS");
    app.add_option("--retries", index.retries, "How often to repeat a failed request; 4 by default")->type_name("N");
    app.parse_complete_callback([this, &app] {
      if (app.count("--jobs") > 0) run_.index.connections = run_.jobs;
    });
  }

  void add_release() {
    CLI::App& app = command(app_, "release", "Audit what an index or a conda channel serves", run_release);
    app.add_option("RELEASE", arguments_.operands, "NAME or NAME==VERSION, local files that it should equal, or both")
        ->required()
        ->type_name("");
    add_selection(app);
    add_scanning(app);
    add_index(app);
    add_reporting(app);
    app.footer(
        "Examples:\n  wheelgate release torch==2.2.0\n  wheelgate release dist/ --wait 600\n"
        "  wheelgate release demo --channel conda-forge --deep");
  }

  void add_deps() {
    CLI::App& app = command(app_, "deps", "Say whether a set of requirements installs on other systems", run_deps);
    app.add_option("FILE", arguments_.operands, "requirements.txt, pylock.toml, uv.lock or pyproject.toml")
        ->required()
        ->expected(1)
        ->type_name("");
    DepsOptions& wanted = arguments_.deps;
    list(app, "--python", wanted.pythons, "X.Y", "A Python with a current pip, in place of each system's own")
        ->delimiter(',');
    list(app, "--machine", wanted.machines, "NAME", "A machine such as aarch64; x86_64 by default")->delimiter(',');
    list(app, "--extra", wanted.extras, "NAME", "Also install this extra of the project")->delimiter(',');
    list(app, "--group", wanted.groups, "NAME", "Also install this dependency group")->delimiter(',');
    app.add_flag("--only-binary", wanted.is_binary_only, "Take no sdist, even if that means an older version");
    add_selection(app);
    add_scanning(app);
    add_index(app);
    choice(app, "--fail-on", fail_on_, {"error", "warning"},
           "The least severity that fails; a source build is a warning");
    choice(app, "--format", arguments_.report.format, {"text", "json"}, "How to print");
    app.add_flag("--all", arguments_.report.shows_all, "With --deep, also show warnings and every value");
    app.footer(
        "Examples:\n  wheelgate deps requirements.txt --target rhel-8 --python 3.12\n"
        "  wheelgate deps uv.lock --target debian-12 --target alpine-3.22 --machine x86_64,aarch64 --deep");
  }

  void add_diff() {
    CLI::App& app = command(app_, "diff", "Show what changed between two packages or releases, and judge it", run_diff);
    app.add_option("SIDES", arguments_.operands,
                   "OLD and NEW: each a package, a snapshot, a folder of them, or NAME==VERSION")
        ->required()
        ->expected(2)
        ->type_name("");
    add_selection(app);
    add_scanning(app);
    add_index(app);
    add_reporting(app);
    app.footer("Examples:\n  wheelgate diff last-release/ dist/\n  wheelgate diff demo==1.4.0 dist/");
  }

  void add_inspect() {
    CLI::App& app = command(app_, "inspect", "Show a package's facts exactly as rules see them", run_inspect);
    app.add_option("PATH", arguments_.operands, "One package")->required()->expected(1)->type_name("");
    list(app, "--fact", arguments_.facts, "NAME", "Show every value of this fact, not the summary")->delimiter(',');
    list(app, "--files", arguments_.files, "GLOB", "Only in these members");
    add_selection(app);
    add_scanning(app);
    choice(app, "--format", arguments_.report.format, {"text", "json"}, "How to print");
    app.add_flag("--all", arguments_.report.shows_all, "Leave nothing out of the summary");
    app.footer("Examples:\n  wheelgate inspect demo.whl\n  wheelgate inspect demo.whl --fact export --files '**/*.so'");
  }

  void add_size() {
    CLI::App& app = command(app_, "size", "Show why a package is so large, and what would make it smaller", run_size);
    app.add_option("PATH", arguments_.operands, "One package")->required()->expected(1)->type_name("");
    list(app, "--files", arguments_.files, "GLOB", "Count only these files");
    add_scanning(app);
    choice(app, "--format", arguments_.report.format, {"text", "json"}, "How to print");
    app.add_flag("--all", arguments_.report.shows_all, "Show every row");
    app.footer("Examples:\n  wheelgate size demo.whl\n  wheelgate size demo.whl --files '**/*.so' --all");
  }

  void add_sbom() {
    CLI::App& app = command(app_, "sbom", "Write a software bill of materials from a package's bytes", run_sbom);
    app.add_option("PATH", arguments_.operands, "One package, environment or image")
        ->required()
        ->expected(1)
        ->type_name("");
    add_scanning(app);
    choice(app, "--format", arguments_.report.format, {"cyclonedx", "spdx"}, "The standard; cyclonedx by default");
    app.footer("Examples:\n  wheelgate sbom demo.whl > demo.cdx.json\n  wheelgate sbom .venv --format spdx");
  }

  void add_repair() {
    CLI::App& app =
        command(app_, "repair", "Bundle the libraries that wheels need, retag them, and prove the result", run_repair);
    add_repair_options(app, arguments_, run_);
    list(app, "--ignore", run_.rules.ignore, "ID,...", "Leave these rules out of the proof; takes globs");
    add_scanning(app);
  }

  void add_init() {
    CLI::App& app = command(app_, "init", "Write a starting wheelgate.toml from packages known to be good", run_init);
    app.add_option("PATH", arguments_.operands, "Packages, or folders of them")->required()->type_name("");
    add_scanning(app);
    app.footer("Examples:\n  wheelgate init dist/");
  }

  void add_explain() {
    CLI::App& app =
        command(app_, "explain", "Say why a rule matters and how to fix it, or what a fact is", run_explain);
    app.add_option("NAME", arguments_.operands, "A rule or a fact")->required()->expected(1)->type_name("");
    app.footer("Examples:\n  wheelgate explain unresolved-library\n  wheelgate explain rpath");
  }

  void add_rules() {
    CLI::App& rules = *app_.add_subcommand("rules", "List or test the rules")->require_subcommand(1);
    CLI::App& listing = command(rules, "list", "List the rules, and say which are on", run_rules_list);
    add_selection(listing);
    choice(listing, "--format", arguments_.report.format, {"text", "json"}, "How to print");
    CLI::App& test = command(rules, "test", "Run the [[test]] examples of your rule files", run_rules_test);
    test.add_flag("--builtin", arguments_.tests_builtin, "Also run those of the built-in packs");
    test.add_flag("--show", arguments_.shows_reports, "Print the report on each example that breaks its rule");
    rules.footer("Examples:\n  wheelgate rules list\n  wheelgate rules test");
    listing.footer("Examples:\n  wheelgate rules list\n  wheelgate rules list --format json");
    test.footer("Examples:\n  wheelgate rules test\n  wheelgate rules test --config ci/rules.toml --builtin");
  }

  void add_completions() {
    CLI::App& app = *app_.add_subcommand("completions", "Print the script that makes a shell complete these commands");
    app.callback([this] { arguments_.command = run_completions; });
    choice(app, "SHELL", arguments_.shell, {"bash", "zsh", "fish"}, "The shell");
    app.get_option("SHELL")->required();
    app.footer(
        "Examples:\n  eval \"$(wheelgate completions bash)\"\n  eval \"$(wheelgate completions zsh)\"\n"
        "  wheelgate completions fish | source");
  }

  CLI::App app_{"Audits wheels, conda packages and archives, without running anything in them.", "wheelgate"};
  Run& run_;
  Arguments arguments_;
  std::string color_ = "auto";
  std::string fail_on_;
  std::vector<std::string> limits_;
};

}  // namespace

std::optional<Arguments> parse_arguments(int argc, char** argv, Run& run) { return Parser(run).parse(argc, argv); }

}  // namespace wheelgate
