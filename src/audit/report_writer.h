#pragma once

// The last step of `check`, `release` and `diff`: waivers, the baseline, the verdict and the reports.

#include "audit/audit.h"
#include "engine/acceptance.h"
#include "report/report.h"

namespace wheelgate {

class ReportWriter {
 public:
  // Whether each --target must have an input that is built for it.
  enum class Targets { checked, unchecked };

  // It is made before the scan, so that a bad baseline or output path costs no time. Throws an Error for either.
  ReportWriter(const Run& run, const ReportOptions& options, const Policy& policy,
               std::span<const std::string> operands, Targets targets = Targets::checked);

  // What the reports need in each summary.
  std::vector<Query> queries() const;

  AuditResult finish(Audit audit, std::span<FactSummary> summaries) const;

 private:
  struct Output {
    const Format* format;
    std::string path;
  };

  const Redactor& redactor_;
  const ReportOptions& options_;
  const Policy& policy_;
  bool checks_targets_;
  Baseline baseline_;
  std::vector<Output> outputs_;
};

}  // namespace wheelgate
