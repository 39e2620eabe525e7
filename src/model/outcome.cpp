#include "model/outcome.h"

#include <array>
#include <utility>

#include "base/text.h"

namespace wheelgate {

// A credential may be in an archive inside the file, so its place is left to its detail.
uint64_t Finding::line() const { return value.secret_hash ? 0 : parse_number(value.attribute("number")).value_or(0); }

std::string_view to_string(Severity severity) { return severity == Severity::error ? "error" : "warning"; }

std::string_view to_string(Status status) {
  return std::array{"passed", "failed", "not-applicable", "skipped", "error"}[std::to_underlying(status)];
}

std::string_view to_string(State state) { return std::array{"open", "waived", "known"}[std::to_underlying(state)]; }

std::string_view to_string(Verdict verdict) {
  return std::array{"pass", "fail", "incomplete"}[std::to_underlying(verdict)];
}

std::string_view to_string(Difference::Kind kind) {
  return std::array{"removed", "added", "changed"}[std::to_underlying(kind)];
}

}  // namespace wheelgate
