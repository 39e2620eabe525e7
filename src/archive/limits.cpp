#include "archive/limits.h"

#include <algorithm>
#include <string>
#include <vector>

#include "base/error.h"
#include "base/text.h"

namespace wheelgate {
namespace {

struct NamedLimit {
  std::string_view name;
  Limit limit;
  bool is_size;
};

constexpr NamedLimit named_limits[] = {{"members", &Limits::members, false},
                                       {"unpacked-size", &Limits::unpacked_size, true},
                                       {"ratio", &Limits::ratio, false},
                                       {"path-length", &Limits::path_length, false},
                                       {"metadata-size", &Limits::metadata_size, true},
                                       {"text-size", &Limits::text_size, true},
                                       {"kept-text", &Limits::kept_text, true}};

}  // namespace

void set_limit(Limits& limits, std::string_view setting) {
  const std::vector<std::string_view> parts = split(setting, '=');
  std::vector<std::string> names;
  for (const NamedLimit& named : named_limits) {
    names.emplace_back(named.name);
    if (named.name != trim(parts.front())) continue;
    const std::optional<uint64_t> value = parts.size() == 2 ? parse_size(trim(parts.back())) : std::nullopt;
    if (!value) fail(ErrorKind::usage, "'{}' is not like {}={}", setting, named.name, named.is_size ? "2GiB" : "5000");
    limits.*named.limit = *value;
    return;
  }
  fail(ErrorKind::usage, "there is no limit '{}'; there are {}", parts.front(), join(names, ", "));
}

void enforce(const Limits& limits, Limit limit, uint64_t value, std::string_view what) {
  if (value <= limits.*limit) return;
  const NamedLimit& named = *std::ranges::find(named_limits, limit, &NamedLimit::limit);
  fail(ErrorKind::limit, "{} is over the limit of {}; raise it with --limit {}=VALUE", what,
       named.is_size ? format_size(limits.*limit) : std::to_string(limits.*limit), named.name);
}

void enforce_unpacked_size(const Limits& limits, uint64_t unpacked, uint64_t packed) {
  enforce(limits, &Limits::unpacked_size, unpacked, "the unpacked size");
  if (unpacked <= 1 << 30) return;
  enforce(limits, &Limits::ratio, unpacked / std::max<uint64_t>(packed, 1), "the ratio of unpacked to packed size");
}

}  // namespace wheelgate
