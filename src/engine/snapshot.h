#pragma once

// A snapshot stores summaries, so that a release can be judged far from its packages. See docs/architecture.md.

#include "engine/fact_summary.h"

namespace wheelgate {

// How every snapshot starts.
constexpr std::string_view snapshot_magic = "wheelgate-snapshot ";

// What to store: for every rule that could need it, and where that is affordable, the fact in full, so that the
// snapshot also serves rules that are written later.
std::vector<Query> snapshot_queries(const Policy& policy);

std::string encode_snapshot(std::span<const FactSummary> summaries);

// Unpacks only what answers `queries`. Throws an Error for a file that is damaged or from a later format.
std::vector<FactSummary> decode_snapshot(std::string_view bytes, std::span<const Query> queries);

}  // namespace wheelgate
