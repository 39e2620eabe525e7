#pragma once

// What the POSIX implementations of host.h share.

#include <cerrno>
#include <system_error>

#include "platform/host.h"

namespace wheelgate {

// Returns errno, or 0.
int write_all(int descriptor, std::string_view content);

[[noreturn]] inline void fail_with_code(int code, const std::string& what, const std::string& advice = "") {
  throw Error(ErrorKind::io, what + ": " + std::generic_category().message(code) + advice);
}

}  // namespace wheelgate
