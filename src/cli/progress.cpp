#include "cli/progress.h"

#include <sys/stat.h>
#include <unistd.h>
#include <algorithm>

#include "base/text.h"
#include "cli/console.h"

namespace wheelgate {

using namespace std::chrono_literals;

Progress::Progress(std::span<const std::string> inputs)
    : is_terminal_(isatty(STDERR_FILENO) != 0), next_draw_(std::chrono::steady_clock::now() + 300ms) {
  for (const std::string& input : inputs) total_ += input_size(input);
}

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

uint64_t input_size(const std::string& path) {
  struct stat status{};
  return stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode) ? status.st_size : 0;
}

}  // namespace wheelgate
