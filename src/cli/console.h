#pragma once

#include <chrono>
#include <string_view>

#include "secrets/redactor.h"

namespace wheelgate {

// `color` is the value of --color.
bool has_color(std::string_view color);

// To standard output. Throws an `io` Error if it does not arrive, since a lost report must not count as a pass.
void print_report(std::string_view report);

// To standard error, as one safe line with credentials hidden.
void print_error(const Redactor& redactor, std::string_view message);

// For Run::on_progress: a bar on standard error, drawn once reading has taken long enough to wonder.
class ProgressBar {
 public:
  void operator()(uint64_t done, uint64_t total);

 private:
  std::chrono::steady_clock::time_point next_draw_ = std::chrono::steady_clock::now() + std::chrono::milliseconds(300);
  bool is_drawn_ = false;
};

}  // namespace wheelgate
