#pragma once

#include <stdexcept>
#include <string>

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

}  // namespace wheelgate
