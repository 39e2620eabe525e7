#pragma once

// What uv refuses although the specifications and pip allow it. Each fault is a phrase.

#include "model/requirement.h"

namespace wheelgate {

std::optional<std::string> uv_version_fault(const Version& version);
std::optional<std::string> uv_build_tag_fault(std::string_view build);
// The second argument is what `source` parses to.
std::optional<std::string> uv_specifiers_fault(std::string_view source, const SpecifierSet& specifiers);
std::optional<std::string> uv_requirement_fault(std::string_view source, const Requirement& requirement);

// Whether a script of this name, less the optional `ending`, would replace the environment's interpreter.
bool is_reserved_script(std::string_view name, std::string_view ending);

}  // namespace wheelgate
