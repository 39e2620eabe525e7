#pragma once

#include <map>
#include <mutex>
#include <span>
#include <string_view>
#include <vector>

#include "base/needles.h"
#include "model/scan_plan.h"

namespace wheelgate {

// Decides which text files ScanPlan::texts needs. Safe to share between threads.
class TextSelector {
 public:
  // What the probes that select one path ask for.
  struct Interest {
    bool in_everything = false;
    std::vector<const Pattern*> patterns;
    std::vector<const Pattern*> without_needle;
    NeedleSet needles;  // of these patterns alone: one such as "= " would stop the search in every other file

    // `lines` is a whole file, or a run of whole lines.
    bool is_met_by(std::string_view lines) const;
  };

  explicit TextSelector(std::span<const Probe> probes) : probes_(probes) {}

  // Null for none. The result lives as long as the selector.
  const Interest* interest_in(std::string_view path);

 private:
  std::span<const Probe> probes_;
  std::mutex mutex_;
  std::map<std::vector<const Probe*>, Interest> interests_;
};

}  // namespace wheelgate
