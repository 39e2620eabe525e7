#include "resolve/candidates.h"

#include "analysis/tag_validity.h"
#include "model/try_parse.h"

namespace wheelgate {
namespace {

// Of all the reasons why files were not taken, that of the file which comes closest.
struct Refusal {
  int nearness = 0;
  std::string reason;
};

// A build tag is a number and then any text.
std::pair<uint64_t, std::string_view> build_order(const IndexFile& file) {
  if (!file.wheel || file.wheel->build.empty()) return {};
  const std::string_view build = file.wheel->build;
  const size_t end = std::min(build.find_first_not_of("0123456789"), build.size());
  return {parse_number(build.substr(0, end)).value_or(0) + 1, build.substr(end)};
}

std::string why_unusable(const IndexFile& file, const WheelName& wheel) {
  if (!wheel.variant.empty()) return "only variant wheels match, which pip and uv do not take";
  if (const auto fault = wheel_name_fault(file.file)) return text("installers refuse {}: {}", file.file, *fault);
  for (const Tag& tag : expand_tags(wheel.pythons, wheel.abis, wheel.platforms)) {
    if (const auto fault = tag_fault(tag)) return text("no installer takes the tag {}: {}", to_string(tag), *fault);
  }
  return "no matching wheel is for this platform";
}

Refusal refusal_of(const Installer& installer, const IndexFile& file, const FileRules& rules) {
  const auto refusal = file.wheel ? installer.refuses_platform(*file.wheel) : std::nullopt;
  if (refusal && refusal->empty()) return {1, "no matching wheel is for this platform"};
  if (file.wheel && !installer.takes_python(*file.wheel)) return {2, "no matching wheel is for this Python"};
  if (!installer.meets(file.requires_python)) {
    return {3, text("version {} requires Python {}", version_of(file), file.requires_python)};
  }
  if (refusal) return {4, *refusal};
  if (file.wheel && !installer.takes(file)) return {4, why_unusable(file, *file.wheel)};
  if (!file.wheel && !rules.takes_sdists) return {};
  if (file.wheel && !rules.takes_wheels) return {5, "--no-binary rules out its wheels"};
  if (!may_have_hash(file.hashes, rules.hashes)) return {5, text("{} has none of the stated hashes", file.file)};
  if (!file.yanked) return {};
  return {6, text("version {} is yanked{}{}", version_of(file), file.yanked->empty() ? "" : ": ", *file.yanked)};
}

}  // namespace

bool FileRules::takes(const IndexFile& file) const {
  return (file.wheel ? takes_wheels : takes_sdists) && may_have_hash(file.hashes, hashes);
}

bool may_have_hash(const Hashes& known, const AllowedHashes& allowed) {
  return allowed.empty() || std::ranges::any_of(allowed, [&](const std::string& hash) {
           const size_t colon = hash.find(':');
           const auto same_kind = known.find(hash.substr(0, colon));
           return same_kind == known.end() || same_kind->second == std::string_view(hash).substr(colon + 1);
         });
}

std::string version_of(const IndexFile& file) { return file.conda ? file.conda->version : to_string(file.version); }

bool is_preferred(const Installer& installer, const IndexFile& a, const IndexFile& b) {
  const auto rank = [&](const IndexFile& file) {
    return std::tuple(!file.yanked, file.wheel ? installer.preference(*file.wheel) : std::nullopt, build_order(file));
  };
  return rank(a) > rank(b);
}

const IndexFile* best_of(const Installer& installer, const Files& files, const FileRules& rules) {
  const IndexFile* best = nullptr;
  for (const IndexFile* file : files) {
    if (!installer.takes(*file) || !rules.takes(*file)) continue;
    if (best == nullptr || is_preferred(installer, *file, *best)) best = file;
  }
  return best;
}

std::string why_none(const Installer& installer, const Files& files, const FileRules& rules) {
  if (installer.platform.is_conda) return "no matching build is for this subdir";
  Refusal closest{0, "there is no wheel"};
  for (const IndexFile* file : files) {
    if (Refusal one = refusal_of(installer, *file, rules); one.nearness > closest.nearness) closest = std::move(one);
  }
  if (closest.nearness > 2) return closest.reason;
  if (std::ranges::all_of(files, [](const IndexFile* file) { return file->wheel.has_value(); })) {
    return closest.reason + ", and there is no sdist";
  }
  return rules.takes_sdists ? closest.reason : closest.reason + ", and source builds are ruled out";
}

std::optional<std::string> metadata_fault(const Installer& installer, const IndexFile& file, const Needs& needs) {
  if (file.conda) return std::nullopt;
  if (!installer.meets(needs.python)) return "requires Python " + needs.python;
  if (!file.wheel) return std::nullopt;
  if (!needs.name.empty() && normalize_name(needs.name) != normalize_name(file.wheel->name)) {
    return text("has the name {} in its metadata", needs.name);
  }
  if (!needs.version.empty() && parse_version(needs.version) != file.version) {
    return text("has the version {} in its metadata", needs.version);
  }
  for (const std::string& requirement : needs.requirements) {
    if (!try_parse(parse_requirement, requirement)) {
      return text("has the invalid requirement '{}', for which pip 24.1 and later refuse it", requirement);
    }
  }
  return std::nullopt;
}

const Needs* listed_needs(const IndexFile& file, const Catalog& catalog, Wants& wants) {
  if (const auto found = catalog.needs.find(file.url); found != catalog.needs.end()) return &found->second;
  wants.files.emplace(file.url, &file);
  return nullptr;
}

std::optional<int> newest_patch(const std::optional<Marker>& marker, const Environment& environment, bool if_unknown) {
  constexpr int far_ahead = 99;
  constexpr int highest_released = 30;
  const std::optional<bool> answer = marker ? evaluate(*marker, environment) : true;
  if (answer || !marker || environment.contains("python_full_version") || !environment.contains("python_version")) {
    return answer.value_or(if_unknown) ? std::optional(far_ahead) : std::nullopt;
  }
  Environment exact = environment;
  for (int patch = far_ahead; patch >= 0; patch = std::min(patch - 1, highest_released)) {
    exact["python_full_version"] = text("{}.{}", exact["python_version"], patch);
    if (evaluate(*marker, exact).value_or(if_unknown)) return patch;
  }
  return std::nullopt;
}

}  // namespace wheelgate
