#pragma once

#include <fmt/base.h>

#include "platform/error.h"

namespace wheelgate {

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
