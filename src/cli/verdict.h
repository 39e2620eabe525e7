#pragma once

// The last step of `check`, `release` and `diff`: waivers, the baseline, the verdict and the reports.

#include "cli/options.h"
#include "engine/acceptance.h"
#include "report/report.h"

namespace wheelgate {

class Closing {
 public:
  // Made before the scan, so that a bad baseline or output path costs no time. Throws an Error for either.
  Closing(const Options& options, const Policy& policy);

  // What the reports need in each digest.
  std::vector<Query> queries() const;

  ExitStatus close(Audit audit, std::span<Digest> digests) const;

 private:
  struct Output {
    const Format* format;
    std::string path;
  };

  bool needs_inputs_for_targets() const;

  const Options& options_;
  const Policy& policy_;
  Baseline baseline_;
  std::vector<Output> outputs_;
};

}  // namespace wheelgate
