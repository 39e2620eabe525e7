#pragma once

// The kinds of package that many facts apply to.

#include "facts/fact.h"
#include "model/platform.h"

namespace wheelgate {

// Each gives the reason to skip a package of another kind, and nothing for one of the kind that it names.
std::optional<SkipReason> unless_format(const Context& context, std::initializer_list<PackageFormat> formats);
// Not a lone binary, and not an environment or image, whose files are the work of many projects.
std::optional<SkipReason> unless_one_project(const Context& context);
std::optional<SkipReason> unless_it_has_distributions(const Context& context);
std::optional<SkipReason> unless_it_declares(const Context& context);
std::optional<SkipReason> unless_native(const Context& context);
std::optional<SkipReason> unless_something_loads(const Context& context);
std::optional<SkipReason> unless_for_python(const Context& context);
std::optional<SkipReason> unless_it_has_python_modules(const Context& context);
std::optional<SkipReason> unless_linux(const Context& context);
// A package that claims that system, or one that claims none and has binaries in its format.
std::optional<SkipReason> unless_system(const Context& context, Os os, std::string_view title);

std::optional<SkipReason> unless_metadata_was_read(const Context& context);

}  // namespace wheelgate
