#include "audit/package_set.h"

#include <deque>
#include <ranges>
#include <set>

#include "analysis/dependencies.h"
#include "model/name.h"
#include "model/tag.h"

namespace wheelgate {
namespace {

// A package that a later one turns out to require would have to be read again, so the first ones are kept up to this
// many members in all. They are the largest.
constexpr size_t most_spare_members = 100'000;

// A conda package is named NAME-VERSION-BUILD.
Package described_by_name(std::string_view file) {
  if (const std::optional<WheelName> wheel = parse_wheel_name(file))
    return {.format = PackageFormat::wheel,
            .name = wheel->name,
            .platforms = wheel->platforms,
            .pythons = wheel->pythons,
            .abis = wheel->abis};
  if (!file.ends_with(".conda") && !file.ends_with(".tar.bz2")) return {};
  file = file.substr(0, file.rfind('-'));
  return {.format = PackageFormat::conda, .name = std::string(file.substr(0, file.rfind('-')))};
}

}  // namespace

PackageSet::PackageSet(std::span<const Input> inputs, std::function<Shared(const Input&)> read)
    : inputs_(inputs), read_(std::move(read)), kept_(inputs.size()) {
  for (const Input& input : inputs) {
    const Package& named = names_.emplace_back(described_by_name(base_name(input.path)));
    if (!named.name.empty()) by_project_.emplace(normalize_name(named.name), names_.size() - 1);
  }
  has_several_projects_ = !by_project_.empty() && by_project_.begin()->first != by_project_.rbegin()->first;
}

// Two threads may both read one input. To wait instead could stop the pool, whose threads also serve the reading.
PackageSet::Shared PackageSet::get(size_t index, bool is_required) {
  if (const std::scoped_lock lock(mutex_); kept_[index]) return kept_[index];
  Shared package = read_(inputs_[index]);
  const std::scoped_lock lock(mutex_);
  if (!kept_[index] && (is_required || (has_several_projects_ && kept_members_ < most_spare_members))) {
    kept_[index] = package;
    kept_members_ += package->members.size();
  }
  return package;
}

PackageSet::Shared PackageSet::companion(const Package& package, size_t index) try {
  const bool fits = names_[index].format == package.format && may_install_together(package, names_[index]);
  return fits ? get(index, true) : nullptr;
} catch (const Error&) {
  return nullptr;
}

std::vector<PackageSet::Shared> PackageSet::required_by(const Package& package) {
  std::map<size_t, Shared> found;
  if (!has_several_projects_) return {};
  // Of a dependency's extras, users get only those that are asked for. Its extras for tests often lead to every input.
  using Visit = std::pair<const Package*, std::optional<std::string>>;
  std::set<Visit> seen;
  for (std::deque<Visit> queue{{&package, std::nullopt}}; !queue.empty(); queue.pop_front()) {
    for (auto& [name, extras] : required_names(*queue.front().first, queue.front().second)) {
      if (name == normalize_name(package.name)) continue;
      extras.emplace_back();
      const auto [first, last] = by_project_.equal_range(name);
      for (const auto& [project, index] : std::ranges::subrange(first, last)) {
        if (!found.contains(index)) found[index] = companion(package, index);
        for (const std::string& extra : extras) {
          const Visit visit{found[index].get(), extra};
          if (visit.first != nullptr && seen.insert(visit).second) queue.push_back(visit);
        }
      }
    }
  }
  std::erase_if(found, [](const auto& entry) { return entry.second == nullptr; });
  return std::views::values(found) | std::ranges::to<std::vector>();
}

}  // namespace wheelgate
