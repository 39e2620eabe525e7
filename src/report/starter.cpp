#include "report/starter.h"

#include <algorithm>
#include <set>

#include "base/text.h"
#include "checks/release/wheel_matrix.h"
#include "policy/embedded.h"
#include "syntax/toml.h"

namespace wheelgate {
namespace {

constexpr uint64_t mebibyte = 1ULL << 20U;
constexpr uint64_t pypi_limit = 100 * mebibyte;

// On one line if it fits, else wrapped.
std::string list_of(const std::vector<std::string>& items) {
  if (std::string line = to_toml(items); line.size() <= 100) return line;
  std::string out = "[";
  size_t column = 100;
  for (const std::string& item : items) {
    const std::string word = to_toml(as_utf8(item)) + ",";
    if (column + word.size() > 100) column = 0;
    out += (column == 0 ? "\n  " : " ") + word;
    column += word.size() + 1;
  }
  return out + "\n]";
}

class Starter {
 public:
  Starter(const Policy& policy, std::span<const FactSummary> summaries) : policy_(policy), summaries_(summaries) {}

  std::string gpu_targets() const {
    static const Pattern plain(R"(re:^(sm_\d+|gfx[0-9a-f]+)$)");
    // A GPU counts if every library with code of its maker serves it, in every package.
    std::map<std::string, size_t> served;
    std::map<char, size_t> libraries;
    for (const FactSummary& summary : summaries_) {
      std::set<std::pair<std::string_view, char>> seen;
      for (const Value& value : values(summary, "gpu-coverage")) {
        libraries[value.text.front()] += seen.emplace(value.file, value.text.front()).second ? 1 : 0;
        served[value.text] += value.attribute("support") == "native" || value.attribute("support") == "jit" ? 1 : 0;
      }
    }
    std::vector<std::string> targets = policy_.targets;
    for (const auto& [gpu, count] : served) {
      if (plain.matches(gpu) && count == libraries[gpu.front()] && !std::ranges::contains(targets, gpu))
        targets.push_back(gpu);
    }
    if (targets == policy_.targets) return "";
    std::ranges::sort(targets, [](const std::string& a, const std::string& b) { return compare_naturally(a, b) < 0; });
    return text(
        "\n# Every library with GPU code must run on these. Systems such as \"ubuntu-22.04\" can be added.\ntargets = "
        "{}\n",
        list_of(targets));
  }

  std::string top_level() const {
    const std::vector<std::string> names = globs("top-level", [](const Value&) { return true; });
    if (names.empty()) return "";
    return text(R"(
# The names that go into site-packages.
[rule.unexpected-top-level]
summary = "a top-level name that wheelgate.toml does not list"
fix = "Leave it out of the package, or add it to the list."
fact = "top-level"
allow = {}
)",
                list_of(names));
  }

  std::string libraries() const {
    const std::vector<std::string> names =
        globs("dependency", [](const Value& edge) { return edge.attribute("resolution") != "package"; });
    if (names.empty()) return "";
    return text(R"(
# The libraries that must come from outside the package.
[rule.unexpected-library]
summary = "an external library that wheelgate.toml does not list"
fix = "Stop linking it, bundle it, or add it to the list."
fact = "dependency"
where = {{ resolution = "!package" }}
allow = {}
)",
                list_of(names));
  }

  std::string size_budget() const {
    uint64_t largest = 0;
    for (const FactSummary& summary : summaries_) largest = std::max(largest, summary.identity.size);
    if (largest == 0) return "";
    uint64_t budget = (largest + largest / 5 + mebibyte - 1) / mebibyte * mebibyte;
    if (largest <= pypi_limit) budget = std::min(budget, pypi_limit);
    return text(R"(
# The largest package is {} today.
[rule.oversized-package]
severity = "error"
when = {{}}
max = "{} MiB"
)",
                format_size(largest), budget / mebibyte);
  }

  std::string wheel_matrix() const {
    std::vector<Identity> wheels;
    for (const FactSummary& summary : summaries_) {
      if (summary.identity.format == PackageFormat::wheel) wheels.push_back(summary.identity);
    }
    const std::vector<std::string> pythons = pythons_built_for(wheels);
    const std::vector<std::string> systems = systems_built_for(wheels);
    const auto is_of_another = [&](const FactSummary& summary) {
      return release_of(summary.identity) != release_of(summaries_.front().identity);
    };
    if (systems.empty() || std::ranges::any_of(summaries_, is_of_another)) return "";
    std::vector<std::string> holes;
    for (const std::string& system : systems) {
      for (const std::string& python : pythons) {
        if (!has_wheel(wheels, python, system)) holes.push_back(text("{}-{}", python, system));
      }
    }
    return text(
        "\n# The wheels that every release must have.\n[data.wheel-matrix]\npythons = {}\nplatforms = {}\nexcept = "
        "{}\n",
        list_of(pythons), list_of(systems), list_of(holes));
  }

 private:
  const std::vector<Value>& values(const FactSummary& summary, std::string_view fact) const {
    return summary.at(whole_fact(find_fact(policy_.facts, fact))).values;
  }

  std::vector<std::string> globs(std::string_view fact, bool (*keep)(const Value&)) const {
    std::set<std::string> found;
    for (const FactSummary& summary : summaries_) {
      for (const Value& value : values(summary, fact)) {
        if (keep(value))
          found.insert(as_utf8(lasting_glob(value.text, stable_text({.text = value.text}, summary.identity))));
      }
    }
    return {found.begin(), found.end()};
  }

  const Policy& policy_;
  std::span<const FactSummary> summaries_;
};

}  // namespace

std::vector<Query> starter_queries(const Policy& policy) {
  std::vector<Query> queries;
  for (const char* name : {"top-level", "dependency", "gpu-coverage"})
    queries.push_back(whole_fact(find_fact(policy.facts, name)));
  return queries;
}

std::string render_starter(const Policy& policy, std::span<const FactSummary> summaries,
                           const std::vector<std::string>& inherited) {
  const Starter starter(policy, summaries);
  std::string out =
      text("# Written by `wheelgate init` from {}. The built-in rules apply as well: `wheelgate rules list`.\n",
           count_of(summaries.size(), "good package"));
  out += text("required-version = \">={}\"\n", program_version);
  if (!inherited.empty()) out += text("extend = {}\n", list_of(inherited));
  return out + starter.gpu_targets() + starter.top_level() + starter.libraries() + starter.size_budget() +
         starter.wheel_matrix();
}

}  // namespace wheelgate
