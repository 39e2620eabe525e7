#pragma once

// What loads what among a package's own binaries, by the load graph.

#include "analysis/analysis.h"

namespace wheelgate {

// The binaries of the package that this one links. A copy that the loader will not find counts too, so that a wrong
// search path does not hide the faults of the library itself.
struct Linked {
  const Library* library = nullptr;
  const Member* member = nullptr;
  const Binary* binary = nullptr;
};
std::span<const Linked> linked_by(const Analysis& analysis, const Binary& binary);

// The same the other way round: the binaries of the package that link this one.
std::span<const Linked> dependents_of(const Analysis& analysis, const Binary& binary);

// `roots` and all that they link, directly or not, each with the root that leads to it. With `only_required`, weak and
// delay-loaded libraries are not followed.
std::map<const Binary*, const Member*> reachable_from(const Analysis& analysis, std::span<const Member* const> roots,
                                                      bool only_required);

// Whether `import` brings it into a process: it is a module that a claimed Python imports, or such a module leads to
// it.
bool is_loaded_by_import(const Analysis& analysis, const Binary& binary);

}  // namespace wheelgate
