#pragma once

// The one-screen summary that `inspect` prints when it is asked for no fact.

#include "report/inspection.h"

namespace wheelgate {

// The facts that `render_overview` needs.
std::vector<std::string> overview_facts();

std::string render_overview(const Inspection& inspection, bool shows_all, const Painter& paint);

// Where a library comes from, in plain words, given the `resolution` of the fact `dependency`.
std::string_view library_source(std::string_view resolution);

// From the fact `dependency`. A library's own needs are listed where it first appears, and a binary's needs from
// outside the package share one line.
std::vector<std::string> dependency_tree(std::span<const Value> edges, const Painter& paint);

}  // namespace wheelgate
