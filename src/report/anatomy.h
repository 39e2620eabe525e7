#pragma once

// What a package is made of, for the HTML page's views of sizes, libraries, imports and components.

#include "engine/fact_summary.h"

namespace wheelgate {

std::vector<Query> anatomy_queries(const Policy& policy);

// A table for each fact, with `rows` (the file, the value, then some attributes) and the `gap` in them, if any.
Tree anatomy_of(const FactSummary& summary);

}  // namespace wheelgate
