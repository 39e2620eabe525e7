#include "facts/release.h"

#include "base/text.h"

namespace wheelgate {

std::vector<std::string> ReleasePackage::metadata(std::string_view field) const {
  const std::string wanted = lower(field);
  std::vector<std::string> found;
  for (const Value& value : values("metadata")) {
    if (lower(value.attribute("field")) == wanted) found.push_back(value.text);
  }
  return found;
}

}  // namespace wheelgate
