#include "facts/release.h"

namespace wheelgate {

std::vector<std::string> ReleasePackage::metadata(std::string_view field) const {
  const std::string wanted = lower(field);
  std::vector<std::string> found;
  for (const Value& value : values("metadata")) {
    if (lower(value.attribute("field")) == wanted) found.push_back(value.text);
  }
  return found;
}

std::vector<std::string> sides_of(std::span<const std::string> with, std::span<const std::string> without) {
  std::vector<std::string> notes;
  for (const auto& [title, files] : {std::pair("in:", with), std::pair("not in:", without)}) {
    for (size_t i = 0; i < files.size(); ++i) {
      const bool is_cut = i == 3 && files.size() > 4;
      notes.push_back(text("{:7} {}", i == 0 ? title : "", is_cut ? text("and {} more", files.size() - i) : files[i]));
      if (is_cut) break;
    }
  }
  return notes;
}

}  // namespace wheelgate
