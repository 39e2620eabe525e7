#pragma once

#include <string_view>
#include <vector>

#include "model/python_summary.h"

namespace wheelgate::python {

// Fills the summary's flags and `literals` from the names and strings of a file, with no regard to their place.
class Hints {
 public:
  Hints(std::string_view source, PythonSummary& summary);

  // Most files have none of the names that matter, and then nothing needs to be noted.
  bool is_active() const { return is_active_; }
  // Both point into the source.
  void note_name(std::string_view name);
  void note_string(std::string_view body);
  void finish();

 private:
  const char* find_call(const char* from) const;

  const char* end_;
  const char* next_call_;  // a byte within the next name that matters, or `end_`
  bool is_active_;
  std::vector<std::string_view> literals_;
  PythonSummary& summary_;
};

}  // namespace wheelgate::python
