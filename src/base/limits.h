#pragma once

// What one input may ask of the machine. The defaults, in limits.cpp, are far above what real packages need.

#include <cstdint>
#include <map>
#include <string_view>

namespace wheelgate {

enum class Limit {
  members,
  unpacked_size,
  ratio,
  path_length,
  metadata_size,
  header_size,
  fields,
  window_size,
  text_size,
  kept_text,
  symbols,
  binary_tables,
  demangled_length,
  nesting,
  response_size,
  repodata_size,
  download_size,
  dependencies,
  parsed_size,
  terms,
  steps,
  fact_size,
  secrets,
  signature_size,
  reread_size,
  record_size,
};

// Work on binaries that is out of proportion to their size counts this many times against `binary_tables`.
constexpr uint64_t overdraft_price = 4;

struct Limits {
  std::map<Limit, uint64_t> values;  // a limit that is not here has its default

  // Applies "NAME=VALUE", such as "text-size=1GiB". Throws a `usage` Error.
  void set(std::string_view setting);
};

// Even the JSON parser and the demanglers have limits, so the functions below take them from the thread's innermost
// scope, and use the defaults outside any. The threads of a pool inherit the scope. `limits` must outlive it.
class LimitScope {
 public:
  explicit LimitScope(const Limits& limits);
  LimitScope(LimitScope&&) = delete;
  ~LimitScope();

 private:
  const Limits* outer_;
};

const Limits& current_limits();
uint64_t value_of(Limit limit);

// Throws a `limit` Error, which says that `what` is over the limit and how to raise it.
[[noreturn]] void exceed(Limit limit, std::string_view what);

// The same, if `value` is over it.
void enforce(Limit limit, uint64_t value, std::string_view what);

// Before parsing an expression whose terms end at any of `separators`. A long term counts as several.
void enforce_terms(std::string_view expression, std::string_view separators, std::string_view what);

// Adds up the memory that the parsed form of one document takes, which can be a hundred times its text.
struct ParsedSize {
  std::string_view what;
  uint64_t bytes = 0;

  void add(uint64_t more) { enforce(Limit::parsed_size, bytes += more, what); }
};

// The limits on size and ratio.
void enforce_unpacked_size(uint64_t unpacked, uint64_t packed);

}  // namespace wheelgate
