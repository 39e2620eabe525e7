#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "model/scan_plan.h"
#include "package/needles.h"

namespace wheelgate {

// Decides which text files ScanPlan::texts needs. Safe to share between threads.
class TextSelector {
 public:
  // What the probes that select one path ask for.
  struct Interest {
    bool in_everything = false;
    std::vector<const Pattern*> patterns;
    std::vector<const Pattern*> without_needle;

    bool is_none() const { return !in_everything && patterns.empty(); }
  };

  explicit TextSelector(std::span<const Probe> probes);

  Interest interest_in(std::string_view path) const;
  // `lines` is a whole file, or a run of whole lines.
  bool is_needed(const Interest& interest, std::string_view lines) const;

 private:
  std::span<const Probe> probes_;
  NeedleSet needles_;
};

}  // namespace wheelgate
