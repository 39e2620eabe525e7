#include "engine/order.h"

#include "model/version.h"

namespace wheelgate {
namespace {

// "GLIBC_" of "GLIBC_2.34" and of "GLIBC_PRIVATE"; "sm_" of "sm_90".
std::string_view prefix_of(std::string_view version) {
  if (parse_version(version)) return "";
  const std::string_view name = version.substr(0, version.find_first_of("0123456789"));
  return name.size() < version.size() ? name : name.substr(0, name.find('_') + 1);
}

std::optional<int> compare_versions(std::string_view a, std::string_view b) {
  a.remove_prefix(prefix_of(a).size());
  b.remove_prefix(prefix_of(b).size());
  const std::optional<Version> x = parse_version(a);
  const std::optional<Version> y = parse_version(b);
  if (x && y) {
    const Version compared = y->local.empty() ? x->without_local() : *x;
    return compared < *y ? -1 : compared > *y ? 1 : 0;
  }
  if (a.empty() || !is_digit(a.front())) return std::nullopt;
  return compare_naturally(a, b);
}

}  // namespace

bool is_governed(ValueType type, std::string_view value, std::string_view limit) {
  const std::string_view family = type == ValueType::version ? prefix_of(limit) : "";
  return family.empty() || prefix_of(value).empty() || lower(value).starts_with(lower(family));
}

std::optional<int> compare_to_limit(ValueType type, std::string_view value, std::string_view limit) {
  if (type == ValueType::version) return compare_versions(value, limit);
  if (value.empty() || !std::ranges::all_of(value, is_digit)) return std::nullopt;
  return compare_naturally(value, limit);
}

bool versions_agree(std::string_view a, std::string_view b) {
  if (a.size() > b.size()) std::swap(a, b);
  if (b.starts_with(a) && (b.size() == a.size() || b[a.size()] == '.' || b[a.size()] == '+')) return true;
  return parse_version(a) && parse_version(a) == parse_version(b);
}

std::string for_people(ValueType type, std::string_view value) {
  const std::optional<uint64_t> size = type == ValueType::size ? parse_number(value) : std::nullopt;
  return size ? format_size(*size) : std::string(value);
}

}  // namespace wheelgate
