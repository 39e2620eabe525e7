#include "model/index.h"

#include "base/text.h"

namespace wheelgate {

Needs needs_of(const Headers& metadata) {
  return {.requirements = metadata.all("Requires-Dist"),
          .python = std::string(trim(metadata.first("Requires-Python").value_or(""))),
          .classifiers = metadata.all("Classifier")};
}

Needs needs_of(const Tree& record) {
  return {.requirements = record["depends"].strings(), .constraints = record["constrains"].strings()};
}

std::optional<Needs> needs_of(const Package& package) {
  if (package.metadata) return needs_of(*package.metadata);
  if (!package.conda || !package.conda->index) return std::nullopt;
  try {
    return needs_of(package.conda->index);
  } catch (const Error&) {
    return std::nullopt;  // the rules about metadata say what is wrong with it
  }
}

}  // namespace wheelgate
