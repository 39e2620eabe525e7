// Each command calls the library, prints the result and gives the exit status.

#include "cli/commands.h"

#include "base/text.h"
#include "cli/console.h"
#include "report/commands.h"
#include "report/overview.h"
#include "report/reference.h"
#include "report/size_breakdown.h"

namespace wheelgate {
namespace {

ExitStatus print_verdict(std::string_view report, Verdict verdict) {
  print_report(report);
  return verdict == Verdict::pass ? exit_pass : verdict == Verdict::fail ? exit_findings : exit_incomplete;
}

ExitStatus print_audit(const AuditResult& result) { return print_verdict(result.report, result.audit.verdict); }

ExitStatus print_gaps(const Run& run, std::string_view package, const std::set<std::string>& gaps) {
  for (const std::string& gap : gaps) print_error(run.redactor, text("{}: {}", package, gap));
  return gaps.empty() ? exit_pass : exit_incomplete;
}

}  // namespace

ExitStatus run_check(Run& run, const Arguments& arguments) {
  run.rules.builtin_tests = BuiltinTests::skip;
  return print_audit(check(run, arguments.operands, arguments.report));
}

ExitStatus run_release(Run& run, const Arguments& arguments) {
  return print_audit(release(run, arguments.operands[0], std::span(arguments.operands).subspan(1), arguments.report));
}

ExitStatus run_deps(Run& run, const Arguments& arguments) {
  run.rules.builtin_tests = BuiltinTests::skip;
  const DepsResult result = deps(run, arguments.operands[0], arguments.deps, arguments.report);
  return print_verdict(result.report, result.answer.verdict);
}

ExitStatus run_diff(Run& run, const Arguments& arguments) {
  return print_audit(diff(run, arguments.operands[0], arguments.operands[1], arguments.report));
}

ExitStatus run_inspect(Run& run, const Arguments& arguments) {
  const auto [inspection, gaps] = inspect(run, arguments.operands[0], arguments.facts, arguments.files);
  const ReportOptions& report = arguments.report;
  print_report(report.format == "json"   ? render_facts_as_json(inspection)
               : arguments.facts.empty() ? render_overview(inspection, report.shows_all, report.paint)
                                         : render_facts(inspection, report.paint));
  return print_gaps(run, inspection.identity.file, gaps);
}

ExitStatus run_size(Run& run, const Arguments& arguments) {
  run.rules.builtin_tests = BuiltinTests::skip;
  const auto [inspection, gaps] =
      inspect(run, arguments.operands[0], {std::string(size_breakdown_fact)}, arguments.files);
  const SizeBreakdown sizes = break_down_size(inspection, arguments.files.empty());
  const ReportOptions& report = arguments.report;
  print_report(report.format == "json" ? render_sizes_as_json(sizes)
                                       : render_sizes(sizes, report.shows_all, report.paint));
  return print_gaps(run, inspection.identity.file, gaps);
}

ExitStatus run_sbom(Run& run, const Arguments& arguments) {
  const SbomFormat format = arguments.report.format == "spdx" ? SbomFormat::spdx : SbomFormat::cyclonedx;
  const auto [document, gaps] = sbom(run, arguments.operands[0], format);
  print_report(document);
  return print_gaps(run, arguments.operands[0], gaps);
}

ExitStatus run_init(Run& run, const Arguments& arguments) {
  init(run, arguments.operands, "wheelgate.toml");
  std::string command = "wheelgate check";
  for (const std::string& path : arguments.operands) command += ' ' + path_word(path);
  print_report(text("Wrote wheelgate.toml. Read it and commit it, then run this on each new build:\n  {}\n",
                    printable(run.redactor.hidden(command))));
  return exit_pass;
}

ExitStatus run_explain(Run& run, const Arguments& arguments) {
  print_report(explain(run, arguments.operands[0], arguments.report.paint));
  return exit_pass;
}

ExitStatus run_rules_list(Run& run, const Arguments& arguments) {
  const Policy policy = load_rules(run);
  print_report(arguments.report.format == "json" ? list_rules_as_json(policy)
                                                 : list_rules(policy, arguments.report.paint));
  return exit_pass;
}

ExitStatus run_rules_test(Run& run, const Arguments& arguments) {
  const auto [passed, failures, reports] = test_rules(run, arguments.tests_builtin, arguments.shows_reports);
  print_report(reports);
  for (const std::string& failure : failures) {
    print_report(text("{} {}\n", arguments.report.paint(Style::red, "FAILED"), printable(failure)));
  }
  print_report(text("{} passed, {} failed\n", passed, failures.size()));
  return failures.empty() ? exit_pass : exit_findings;
}

}  // namespace wheelgate
