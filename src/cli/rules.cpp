#include "base/text.h"
#include "cli/console.h"
#include "cli/options.h"
#include "cli/rule_loading.h"
#include "engine/rule_test.h"
#include "report/reference.h"

namespace wheelgate {

ExitStatus run_rules_list(const Options& options) {
  const Policy policy = load_rules(options.policy);
  print_report(options.format == "json" ? list_rules_as_json(policy) : list_rules(policy, painter_for(options.color)));
  return exit_pass;
}

ExitStatus run_rules_test(const Options& options) {
  const Painter paint = painter_for(options.color);
  size_t passed = 0;
  size_t failed = 0;
  const auto run_tests = [&](const Policy& policy, std::string_view pack) {
    for (const TestCase& test : policy.tests) {
      if (test.pack != pack) continue;
      const std::optional<std::string> fault = run_rule_test(policy, test.table);
      ++(fault ? failed : passed);
      if (!fault) continue;
      print_report(text("{} {}: {}: {}\n", paint(Style::red, "FAILED"), printable(redactor().hidden(test.table.origin)),
                        test.table["rule"].string(), printable(redactor().hidden(*fault))));
    }
  };
  const Policy policy = load_rules(options.policy);
  run_tests(policy, "");
  if (options.tests_builtin || policy.files.empty()) {
    // Each pack is tested as it was written, without the overrides of a rule file or of another pack.
    for (const std::string& pack : builtin_packs()) run_tests(load_pack(pack), pack);
  }
  if (passed + failed == 0) fail(ErrorKind::usage, "the rule files hold no [[test]]");
  print_report(text("{} passed, {} failed\n", passed, failed));
  return failed == 0 ? exit_pass : exit_findings;
}

}  // namespace wheelgate
