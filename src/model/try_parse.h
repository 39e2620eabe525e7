#pragma once

#include <expected>
#include <string_view>
#include <vector>

#include "base/error.h"

namespace wheelgate {

// What `parse` makes of `source`, or why that is not valid. Any other Error, such as a limit, goes on up.
template <typename Result>
std::expected<Result, std::string> try_parse(Result (*parse)(std::string_view), std::string_view source) {
  try {
    return parse(source);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::malformed) throw;
    return std::unexpected(error.what());
  }
}

// Those of `sources` that are valid. The rule invalid-requirement reports the others.
template <typename Result>
std::vector<Result> parse_valid(Result (*parse)(std::string_view), const std::vector<std::string>& sources) {
  std::vector<Result> results;
  for (const std::string& source : sources) {
    if (auto parsed = try_parse(parse, source)) results.push_back(std::move(*parsed));
  }
  return results;
}

}  // namespace wheelgate
