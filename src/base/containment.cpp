#include "base/containment.h"

#include <algorithm>
#include <atomic>
#include <bit>
#include <charconv>
#include <csignal>
#include <cstdlib>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include <unistd.h>

#include "base/error.h"
#include "base/text.h"

namespace wheelgate {
namespace {

#if __has_feature(address_sanitizer) || __has_feature(thread_sanitizer)
constexpr bool is_sanitized = true;
#else
constexpr bool is_sanitized = false;
#endif

// The subjects that crashed, as numbers that each end in a comma. It can only make an audit incomplete.
constexpr const char* variable = "WHEELGATE_CRASHED";
// Each costs a new start.
constexpr size_t most_crashes = 16;

thread_local Subject subject = Subject::none;

// All that the handler needs, made ready beforehand since it may not allocate.
struct Restart {
  char** argv = nullptr;
  std::vector<uint64_t> crashed;
  std::string setting;  // with room for one more number
  std::vector<char*> environment;
};

Restart& restart() {
  static Restart& state = *new Restart;  // outlives the other statics, as a crash may come in their destructors
  return state;
}

// A handler needs a stack of its own to survive an overflow of the thread's.
class HandlerStack {
 public:
  HandlerStack() {
    const stack_t stack{.ss_sp = memory_.get(), .ss_flags = 0, .ss_size = size};
    sigaltstack(&stack, nullptr);
  }
  HandlerStack(const HandlerStack&) = delete;
  HandlerStack& operator=(const HandlerStack&) = delete;
  ~HandlerStack() {
    const stack_t none{.ss_sp = nullptr, .ss_flags = SS_DISABLE, .ss_size = 0};
    sigaltstack(&none, nullptr);
  }

 private:
  static constexpr size_t size = 64 << 10;
  std::unique_ptr<char[]> memory_ = std::make_unique_for_overwrite<char[]>(size);
};

// Never `none`.
Subject subject_of(uint64_t hash, uint64_t salt) { return Subject{(hash + (salt << 2)) >> 1 | 1}; }

void give_handler_a_stack() {
  if (restart().argv != nullptr) thread_local const HandlerStack stack;
}

void on_crash(int number, siginfo_t* signal, void* /*context*/) {
  if (signal->si_code <= 0 && signal->si_pid != getpid()) {
    // Somebody sent it, perhaps for a core dump.
    std::signal(number, SIG_DFL);
    std::raise(number);
  }
  static std::atomic_flag is_handled;
  while (is_handled.test_and_set()) pause();
  Restart& state = restart();
  if (subject != Subject::none && state.crashed.size() < most_crashes) {
    char* const end = state.setting.data() + std::string_view(state.setting.c_str()).size();
    *std::to_chars(end, state.setting.data() + state.setting.size(), std::to_underlying(subject)).ptr = ',';
    execve("/proc/self/exe", state.argv, state.environment.data());
  }
  constexpr std::string_view message = "wheelgate: it crashed and cannot go on, so nothing was judged\n";
  [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, message.data(), message.size());
  _exit(2);
}

}  // namespace

void contain_crashes(char** argv) {
  if (is_sanitized) return;
  Restart& state = restart();
  state.argv = argv;
  state.setting = text("{}=", variable);
  const char* const earlier = std::getenv(variable);
  for (const std::string_view word : split(earlier != nullptr ? earlier : "", ',')) {
    const std::optional<uint64_t> number = parse_number(word);
    if (number) state.setting += text("{},", state.crashed.emplace_back(*number));
  }
  unsetenv(variable);
  state.setting.append(32, '\0');
  for (char** entry = environ; *entry != nullptr; ++entry) state.environment.push_back(*entry);
  state.environment.insert(state.environment.end(), {state.setting.data(), nullptr});

  give_handler_a_stack();
  struct sigaction action{};
  action.sa_sigaction = on_crash;
  // A signal that was blocked in the handler would stay so in the new program.
  action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER;
  for (const int number : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGABRT}) sigaction(number, &action, nullptr);
}

bool has_crashed() { return !restart().crashed.empty(); }

Subject current_subject() { return subject; }

Contained::Contained(Subject entered) : outer_(subject) {
  if (std::ranges::contains(restart().crashed, std::to_underlying(entered))) {
    fail(ErrorKind::unsupported, "it makes wheelgate crash, which is a fault in wheelgate");
  }
  give_handler_a_stack();
  subject = entered;
}

Contained::Contained(std::string_view name, uint64_t salt)
    : Contained(subject_of(std::hash<std::string_view>()(name), salt)) {}

Contained::Contained(const std::array<uint8_t, 32>& digest, uint64_t salt)
    : Contained(subject_of(std::bit_cast<std::array<uint64_t, 4>>(digest)[0], salt)) {}

Contained::~Contained() { subject = outer_; }

}  // namespace wheelgate
