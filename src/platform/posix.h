#pragma once

// What the POSIX implementations of host.h share.

#include <cerrno>

#include <csignal>
#include "platform/common.h"

namespace wheelgate {

inline constexpr std::array crash_signals{SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV};

// Returns errno, or 0.
int write_all(int descriptor, std::string_view content);

}  // namespace wheelgate
