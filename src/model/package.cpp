#include "model/package.h"

#include <algorithm>
#include <utility>

#include "base/effort.h"
#include "base/text.h"

namespace wheelgate {

std::vector<std::string> Headers::all(std::string_view name) const {
  spend(10 * fields.size());
  const std::string wanted = lower(name);
  std::vector<std::string> values;
  for (const Field& field : fields) {
    if (field.name.size() == name.size() && lower(field.name) == wanted) values.push_back(field.value);
  }
  return values;
}

std::optional<std::string> Headers::first(std::string_view name) const {
  std::vector<std::string> values = all(name);
  if (values.empty()) return std::nullopt;
  return std::move(values.front());
}

const Member* Package::find(std::string_view path) const {
  const auto found = std::ranges::lower_bound(members, path, std::less<>(), &Member::path);
  return found != members.end() && found->path == path ? &*found : nullptr;
}

std::string_view to_string(PackageFormat format) {
  static constexpr std::array names = {"wheel", "conda", "sdist", "archive", "binary", "tree", "environment", "image"};
  return names[std::to_underlying(format)];
}

std::string_view to_string(MemberType type) {
  static constexpr std::array names = {"file", "directory", "symlink", "hardlink", "special"};
  return names[std::to_underlying(type)];
}

}  // namespace wheelgate
