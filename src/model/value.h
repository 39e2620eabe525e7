#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "model/mitigation.h"

namespace wheelgate {

struct Attribute {
  std::string name;
  std::string value;
  bool operator==(const Attribute&) const = default;
};

// One value of a fact.
struct Value {
  // What patterns match. For a computed fault it is short and the same from one release to the next.
  std::string text;
  std::string file;  // the member that it is about, if any
  // For a fact with the attribute `harm`. The engine turns it into the attributes `harm` and `reason`.
  std::optional<Mitigation> mitigation;
  std::vector<Attribute> attributes;
  std::string detail;              // a phrase that reports print beside the text
  std::vector<std::string> notes;  // lines that reports print below it
  // For a credential, the SHA-256 by which a baseline tells it from another. No report shows it.
  std::shared_ptr<const std::string> secret_hash;

  // Empty if the value has no such attribute.
  std::string_view attribute(std::string_view name) const {
    for (const Attribute& candidate : attributes) {
      if (candidate.name == name) return candidate.value;
    }
    return {};
  }
  bool operator==(const Value&) const = default;
};

}  // namespace wheelgate
