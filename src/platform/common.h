#pragma once

// What the implementations of host.h share. Errors are values of errno, so that messages read alike on every host.

#include <system_error>

#include "platform/host.h"

namespace wheelgate {

inline constexpr size_t thread_stack_size = 8 << 20;

[[noreturn]] inline void fail_with_code(int code, const std::string& what, const std::string& advice = "") {
  throw Error(ErrorKind::io, what + ": " + std::generic_category().message(code) + advice);
}
[[noreturn]] inline void fail_to_write(const std::string& path, int code) {
  fail_with_code(code, "cannot write " + path);
}
[[noreturn]] void fail_on_scratch(int code, const char* action);
[[noreturn]] void fail_to_load(const std::string& cause);
[[noreturn]] void refuse_special_file();

std::vector<std::string> split_path_list(const std::string& list);
std::string scratch_folder();
std::optional<std::string> run_without_worker(const std::function<void(const MessageSink& send)>& work,
                                              const MessageSink& receive);
// Safe to call from a handler of a crash.
[[noreturn]] void end_after_crash(int status);

// Each host implements the rest. The functions that write return a value of errno, or 0.

std::string temporary_folder();
// Whether `path` names a pipe, a device or an open descriptor.
bool is_special_output(const std::string& path);
int append_to_file(const std::string& path, std::string_view content);
// `fill` hands the content to `write`, piece by piece. It may be called twice.
using Fill = std::function<int(const std::function<int(std::string_view)>& write)>;
int replace_file(const std::string& path, const Fill& fill);

}  // namespace wheelgate
