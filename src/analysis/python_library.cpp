#include "analysis/python_library.h"

#include "base/pattern.h"
#include "base/text.h"

namespace wheelgate {

std::optional<PythonLibrary> python_library(std::string_view name) {
  static const Pattern shared(R"(re:(?:^|/)libpython[23](?:\.(\d\d?))?([dmut]*)\.(?:so|dylib))");
  static const Pattern framework(R"(re:Python3?(T?)\.framework/(?:Versions/[23]\.(\d\d?)/)?Python3?T?$)");
  static const Pattern dll(R"(re:(?i)^python[23](\d?\d?)(t?)(?:_d)?\.dll$)");
  if (!name.contains("ython") && !name.contains("YTHON")) return std::nullopt;
  for (const Pattern* pattern : {&shared, &framework, &dll}) {
    for (const std::vector<std::string>& groups : pattern->captures(name)) {
      PythonLibrary library;
      for (const std::string& group : groups) {
        if (const std::optional<uint64_t> minor = parse_number(group)) library.minor = static_cast<int>(*minor);
        library.is_free_threaded |= lower(group).contains('t');
      }
      return library;
    }
  }
  return std::nullopt;
}

}  // namespace wheelgate
