#include "cli/console.h"

#include <algorithm>
#include <system_error>
#include <utility>

#include "base/environment.h"
#include "base/text.h"
#include "platform/host.h"
#include "report/terminal.h"

namespace wheelgate {

bool has_color(std::string_view color) {
  if (color != "auto") return color == "always";
  return variable("NO_COLOR").empty() && variable("TERM") != "dumb" && is_terminal(StandardStream::output);
}

void print_report(std::string_view report) {
  if (const int code = write_to(StandardStream::output, report)) {
    fail(ErrorKind::io, "cannot write the report: {}", std::generic_category().message(code));
  }
}

void print_error(const Redactor& redactor, std::string_view message) {
  write_to(StandardStream::error, text("wheelgate: {}\n", printable(redactor.hidden(message))));
}

void ProgressBar::operator()(uint64_t done, uint64_t total) {
  if (done == 0 && std::exchange(is_drawn_, false)) write_to(StandardStream::error, text("\r{:70}\r", ""));
  const auto now = std::chrono::steady_clock::now();
  if (done == 0 || now < next_draw_) return;
  next_draw_ = now + std::chrono::milliseconds(100);
  is_drawn_ = true;
  constexpr uint64_t width = 30;
  // A folder's size is not known beforehand.
  const std::string state = done > total ? format_size(done)
                                         : text("[{:{}}] {} of {}", std::string(done * width / total, '='), width,
                                                format_size(done), format_size(total));
  write_to(StandardStream::error, text("\rreading {:62}", state));
}

}  // namespace wheelgate
