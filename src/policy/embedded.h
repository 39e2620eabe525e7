#pragma once

#include <span>
#include <string_view>

namespace wheelgate {

extern const std::string_view program_version;

struct EmbeddedFile {
  std::string_view name;  // relative to rules/
  std::string_view text;
};

// The files under rules/, compiled in by cmake/EmbedRules.cmake and sorted by name.
std::span<const EmbeddedFile> embedded_files();

}  // namespace wheelgate
