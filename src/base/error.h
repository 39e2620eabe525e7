#pragma once

#include <stdexcept>
#include <string>

#include <fmt/base.h>

namespace wheelgate {

// `malformed` is proof of a fault in the input, and becomes a finding. The others leave the audit incomplete.
enum class ErrorKind { malformed, unsupported, limit, io, usage };

// The program's one exception type. Its text is a single line that names the cause.
class Error : public std::runtime_error {
 public:
  Error(ErrorKind kind, const std::string& message) : std::runtime_error(message), kind_(kind) {}
  ErrorKind kind() const { return kind_; }

 private:
  ErrorKind kind_;
};

[[noreturn]] void throw_error(ErrorKind kind, fmt::string_view format, fmt::format_args args);

template <typename... Args>
[[noreturn]] void fail(ErrorKind kind, fmt::format_string<Args...> format, Args&&... args) {
  throw_error(kind, format, fmt::make_format_args(args...));
}

template <typename... Args>
[[noreturn]] void malformed(fmt::format_string<Args...> format, Args&&... args) {
  throw_error(ErrorKind::malformed, format, fmt::make_format_args(args...));
}

}  // namespace wheelgate
