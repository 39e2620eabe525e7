#include "facts/component.h"

#include <algorithm>

#include "base/text.h"
#include "facts/contents.h"
#include "facts/declarations.h"
#include "loader/requirements.h"
#include "model/requirement.h"

namespace wheelgate {
namespace {

std::vector<Requirement> requirements_on(const Package& package, std::span<const Pattern> names) {
  std::vector<Requirement> found = valid_requirements(metadata_values(package, "Requires-Dist"));
  std::erase_if(found, [&](const Requirement& one) {
    return !find_match(names, one.name) || !may_apply(one, package.pythons, package.abis, package.platforms);
  });
  // Several extras are a choice, such as [cu12] or [cu13], and nothing says which goes with this build.
  const auto is_extra = [](const Requirement& one) { return one.marker && !extras_of(*one.marker).empty(); };
  if (found.size() > 1) std::erase_if(found, is_extra);
  return found;
}

Supply required(std::string source, const std::optional<std::string>& pin, decltype(Supply::admits) admits) {
  if (pin) return {.kind = Supply::Kind::pinned, .source = std::move(source), .version = *pin};
  return {.kind = Supply::Kind::allowed, .source = std::move(source), .admits = std::move(admits)};
}

std::vector<Supply> declared(const Package& package, std::span<const Pattern> names) {
  std::vector<Supply> supplies;
  for (Requirement& one : requirements_on(package, names)) {
    one.marker.reset();
    supplies.push_back(required(to_string(one), one.specifiers.pin(), [set = one.specifiers](const std::string& text) {
      const std::optional<Version> version = parse_version(text);
      return version && set.contains(*version);
    }));
  }
  for (const MatchSpec& spec : conda_depends(package)) {
    if (find_match(names, spec.name)) supplies.push_back(required(to_string(spec), spec.pin(), spec.admits));
  }
  return supplies;
}

// All requirements hold at once: a pin settles the version, and ranges narrow each other.
std::vector<Supply> combined(std::vector<Supply> supplies) {
  if (supplies.size() < 2 || std::ranges::contains(supplies, Supply::Kind::pinned, &Supply::kind)) {
    if (supplies.size() > 1)
      std::erase_if(supplies, [](const Supply& one) { return one.kind == Supply::Kind::allowed; });
    return supplies;
  }
  std::vector<std::string> sources;
  sources.reserve(supplies.size());
  for (const Supply& one : supplies) sources.push_back(one.source);
  return {required(join(sources, " with "), std::nullopt, [supplies](const std::string& version) {
    return std::ranges::all_of(supplies, [&](const Supply& one) { return one.admits(version); });
  })};
}

// nvidia-cublas-cu12 is of CUDA 12, whatever its own version.
void add_by_suffix(const Package& package, std::span<const Pattern> names, std::vector<Supply>& supplies) {
  if (names.empty()) return;
  std::map<std::string, std::string> by_major;
  for (const Requirement& one : requirements_on(package, names)) {
    by_major.try_emplace(one.name.substr(one.name.find_last_not_of("0123456789") + 1), one.name);
  }
  for (const auto& [major, name] : by_major) {
    const auto is_named = [&](const Supply& one) { return one.version.starts_with(major + "."); };
    if (std::ranges::none_of(supplies, is_named)) supplies.push_back({Supply::Kind::pinned, name, major});
  }
}

std::vector<Value> embedded_in(const Context& context, const Package& package, std::string_view fact) {
  std::vector<Value> values = context.read(package, fact);
  std::erase_if(values, [](const Value& value) { return value.attribute("how") != "embedded"; });
  return values;
}

}  // namespace

Numbers numbers_of(std::string_view version) {
  spend(100 + 5 * version.size());
  Numbers numbers;
  for (const std::string_view part : split(version.substr(0, version.find_first_not_of("0123456789.")), '.')) {
    const std::optional<uint64_t> number = parse_number(part);
    if (!number) break;
    numbers.push_back(*number);
  }
  return numbers;
}

std::optional<size_t> first_difference(const Numbers& a, const Numbers& b) {
  const auto [in_a, in_b] = std::ranges::mismatch(a, b);
  return in_a == a.end() || in_b == b.end() ? std::nullopt : std::optional<size_t>(in_a - a.begin());
}

std::vector<Supply> supplies_of(const Context& context, std::string_view fact) {
  const Tree& component = context.table("gpu")["component"][fact];
  const std::vector<Pattern> names = patterns_of(component["packages"]);
  std::vector<Supply> supplies = combined(declared(context.package, names));
  add_by_suffix(context.package, patterns_of(component["suffixed"]), supplies);
  for (const Value& value : embedded_in(context, context.package, fact)) {
    supplies.push_back({Supply::Kind::bundled, value.file, value.text});
  }
  for (const Package& other : context.alongside) {
    if (find_match(names, normalize_name(other.name)) == nullptr) continue;
    const std::vector<Value> values = embedded_in(context, other, fact);
    supplies.push_back({Supply::Kind::alongside, other.file, values.empty() ? other.version : values.front().text});
  }
  return supplies;
}

}  // namespace wheelgate
