#pragma once

#include <string>
#include <string_view>
#include <vector>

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
  std::vector<Attribute> attributes;
  std::string detail;              // a phrase that reports print beside the text
  std::vector<std::string> notes;  // lines that reports print below it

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
