#pragma once

#include "analysis/analysis.h"
#include "model/requirement.h"

namespace wheelgate {

// The environments of PEP 508 in which a wheel with these tags may be installed. With no tags there is one, in which
// nothing is known.
std::vector<Environment> environments_of(const std::vector<std::string>& pythons, const std::vector<std::string>& abis,
                                         const std::vector<std::string>& platforms);
const std::vector<Environment>& environments_of(const Analysis& analysis);

// Whether a requirement's marker holds in some environments. It is `unknown` where it is false in none, and cannot be
// told in some. Each caller says which answers will do.
enum class Applies { never, sometimes, unknown, always };

// With no `extra`, the extra is unknown.
Applies applies(const Requirement& requirement, std::span<const Environment> environments,
                std::optional<std::string_view> extra = {});

}  // namespace wheelgate
