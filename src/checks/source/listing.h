#pragma once

// Questions about a package that its list of paths can answer.

#include <set>

#include "facts/release.h"

namespace wheelgate {

using Paths = std::set<std::string, std::less<>>;

// The file's name up to its first dot: "x" for a/x.h.in.
std::string_view stem_of(std::string_view path);
// Whether any of `paths` starts with `prefix`.
bool has_prefix(const Paths& paths, std::string_view prefix);

// The paths of all members but folders. Those of a wheel's purelib and platlib are given as they are installed.
Paths files_of(const ReleasePackage& package);

// Whether a package's users can do without the file, as with a test or an input of the build.
bool is_dispensable(const ReleaseContext& release, std::string_view path);
// Whether the file is a module or data that users would miss.
bool is_payload(const ReleaseContext& release, std::string_view path);

// The highest folder of `path` in which `others` has nothing, with a final "/". Empty if there is none.
std::string_view absent_folder(std::string_view path, const Paths& others);

}  // namespace wheelgate
