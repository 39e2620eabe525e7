#include "checks/gpu/component.h"

#include <ranges>
#include "analysis/markers.h"
#include "analysis/metadata.h"
#include "knowledge/gpu.h"

namespace wheelgate {
namespace {

std::vector<Requirement> requirements_on(const Context& context, std::span<const Pattern> names) {
  std::vector<Requirement> found = declared_by(context).requirements;
  std::erase_if(found, [&](const Requirement& one) {
    return !find_match(names, one.name) || applies(one, environments_of(context)) == Applies::never;
  });
  // Several extras are a choice, such as [cu12] or [cu13], and nothing says which goes with this build.
  const auto is_extra = [](const Requirement& one) { return one.marker && !extras_of(*one.marker).empty(); };
  if (found.size() > 1) std::erase_if(found, is_extra);
  return found;
}

// All requirements hold at once: a pin settles the version, and ranges narrow each other.
std::vector<Supply> declared(const Context& context, std::span<const Pattern> names) {
  std::vector<Supply> pins;
  std::vector<std::string> sources;
  VersionRange range;
  const auto add = [&](std::string source, const auto& versions) {
    if (const std::optional<std::string> pin = versions.pin()) pins.push_back({Supply::Kind::pinned, source, *pin});
    sources.push_back(std::move(source));
    range.narrow(versions);
  };
  for (Requirement& one : requirements_on(context, names)) {
    one.marker.reset();
    add(to_string(one), one.specifiers);
  }
  for (const MatchSpec& spec : declared_by(context).depends) {
    if (find_match(names, spec.name) != nullptr) add(to_string(spec), spec);
  }
  if (!pins.empty() || sources.empty()) return pins;
  return {{.kind = Supply::Kind::allowed, .source = join(sources, " with "), .range = range}};
}

// nvidia-cublas-cu12 is of CUDA 12, whatever its own version.
void add_by_suffix(const Context& context, std::span<const Pattern> names, std::vector<Supply>& supplies) {
  if (names.empty()) return;
  std::map<std::string, std::string> by_major;
  for (const Requirement& one : requirements_on(context, names)) {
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

std::vector<Supply> supplies_of(const Context& context, std::string_view fact) {
  const GpuComponent& component = context.table<GpuTable>().components.find(fact)->second;
  const std::vector<Pattern>& names = component.packages;
  std::vector<Supply> supplies = declared(context, names);
  add_by_suffix(context, component.suffixed, supplies);
  for (const Value& value : embedded_in(context, context.package, fact)) {
    supplies.push_back({Supply::Kind::bundled, value.file, value.text});
  }
  for (const Package& other :
       context.alongside | std::views::transform([](const Package* one) -> auto& { return *one; })) {
    if (find_match(names, normalize_name(other.name)) == nullptr) continue;
    const std::vector<Value> values = embedded_in(context, other, fact);
    supplies.push_back({Supply::Kind::alongside, other.file, values.empty() ? other.version : values.front().text});
  }
  return supplies;
}

}  // namespace wheelgate
