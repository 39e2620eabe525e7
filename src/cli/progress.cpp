#include "cli/progress.h"

#include <unistd.h>
#include <algorithm>

#include "base/text.h"
#include "cli/console.h"

namespace wheelgate {

using namespace std::chrono_literals;

Progress::Progress(uint64_t total)
    : is_terminal_(isatty(STDERR_FILENO) != 0), total_(total), next_draw_(std::chrono::steady_clock::now() + 300ms) {}

Progress::~Progress() {
  if (is_drawn_) print_diagnostic(text("\r{:70}\r", ""));
}

void Progress::advance(uint64_t bytes) {
  if (!is_terminal_) return;
  const std::scoped_lock lock(mutex_);
  done_ += bytes;
  const auto now = std::chrono::steady_clock::now();
  if (now < next_draw_) return;
  next_draw_ = now + 100ms;
  is_drawn_ = true;
  constexpr uint64_t width = 30;
  const std::string bar(total_ == 0 ? 0 : std::min(width, done_ * width / total_), '=');
  // A folder's size is not known beforehand.
  const std::string state = done_ > total_
                                ? format_size(done_)
                                : text("[{:{}}] {} of {}", bar, width, format_size(done_), format_size(total_));
  print_diagnostic(text("\rreading {:62}", state));
}

}  // namespace wheelgate
