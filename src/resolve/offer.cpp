#include "resolve/offer.h"

#include "base/effort.h"
#include "model/try_parse.h"

namespace wheelgate {
namespace {

bool names_prerelease(const Requirement* requirement) {
  return std::ranges::any_of(requirement->specifiers.clauses, [](const Specifier& clause) {
    return clause.relation != "!=" && clause.version && clause.version->is_prerelease();
  });
}

bool is_pin(const Requirement* requirement) { return requirement->specifiers.pin().has_value(); }

bool is_in(const std::set<std::string>& names, const std::string& name) {
  return names.contains(name) || names.contains(":all:");
}

}  // namespace

Offer::Offer(const std::string& name, const Manifest& manifest, const Installer& installer,
             const Environment& environment)
    : constraints(applying(manifest.constraints, environment, name)),
      name_(name),
      manifest_(manifest),
      installer_(installer),
      environment_(environment),
      key_(name),
      rules_(rules_for(manifest, name)) {
  for (const ProjectSource* source : applying(manifest.sources, environment, name)) {
    if (source_ != nullptr && source_->file.url != source->file.url) {
      fault_ = text("{} and {} take it from different places", source_->origin, source->origin);
    }
    source_ = source;
    key_ = source->kind == SourceKind::index ? project_key(name, source->file.url) : "";
  }
  std::vector<const StatedRequirement*> stated = applying(manifest.requirements, environment, name);
  stated.append_range(constraints);
  // A file must have a hash from each line that states any.
  for (const StatedRequirement* requirement : stated) {
    if (requirement->hashes.empty()) continue;
    if (rules_.hashes.empty()) rules_.hashes = requirement->hashes;
    std::erase_if(rules_.hashes, [&](const std::string& hash) { return !requirement->hashes.contains(hash); });
    if (!rules_.hashes.empty()) continue;
    fault_ = text("the hashes at {} are none of those that another line states", requirement->origin);
    return;
  }
  if (key_.empty()) rules_.takes_wheels = rules_.takes_sdists = true;
  if (!manifest.requires_hashes || is_source()) return;
  if (rules_.hashes.empty()) {
    fault_ = "the file asks for hashes, and has none for this one on this target";
  } else if (!key_.empty() && std::ranges::none_of(stated, is_pin)) {
    fault_ = "the file asks for hashes, so pip needs this one pinned with ==";
  }
}

bool Offer::load(const Catalog& catalog, Wants& wants) {
  if (is_loaded_) return true;
  if (key_.empty()) {
    candidates.push_back({{&source_->file}});
  } else if (const auto project = catalog.projects.find(key_); project != catalog.projects.end()) {
    for (const IndexFile& file : project->second) {
      if (candidates.empty() || candidates.back().version() != file.version) candidates.emplace_back();
      candidates.back().files.push_back(&file);
    }
  } else {
    wants.projects.insert(key_);
    return false;
  }
  if (manifest_.prefers_binary) {
    std::ranges::stable_partition(candidates, [&](const Candidate& candidate) {
      const IndexFile* taken = best_of(installer_, candidate.files, rules_);
      return taken != nullptr && taken->wheel;
    });
  }
  return is_loaded_ = true;
}

// A version that only building would tell is taken to be right.
bool Offer::satisfies(const Candidate& candidate, const Requirement& requirement) const {
  return candidate.version().release.empty() || requirement.specifiers.contains(candidate.version());
}

std::optional<size_t> Offer::scan(std::span<const Requirement* const> requirements, size_t from,
                                  bool takes_prereleases) {
  for (size_t at = from; at < candidates.size(); ++at) {
    spend(20);
    Candidate& candidate = candidates[at];
    const auto holds = [&](const Requirement* requirement) { return satisfies(candidate, *requirement); };
    if (candidate.version().is_prerelease() && !takes_prereleases) continue;
    if (!std::ranges::all_of(requirements, holds) || !std::ranges::all_of(constraints, holds)) continue;
    if (!std::exchange(candidate.is_examined, true)) candidate.taken = best_of(installer_, candidate.files, rules_);
    if (candidate.taken == nullptr) continue;
    if (!candidate.taken->yanked || std::ranges::any_of(requirements, is_pin) ||
        std::ranges::any_of(constraints, is_pin))
      return at;
  }
  return std::nullopt;
}

// As for pip, a pre-release will do if one is named or allowed, or if nothing else matches.
std::optional<size_t> Offer::find(std::span<const Requirement* const> requirements, size_t from) {
  if (!fault_.empty()) return std::nullopt;
  if (!key_.empty() && is_in(manifest_.only_final, name_) && !manifest_.prereleases.contains(name_)) {
    return scan(requirements, from, false);
  }
  if (is_in(manifest_.prereleases, name_) || std::ranges::any_of(requirements, names_prerelease) ||
      std::ranges::any_of(constraints, names_prerelease)) {
    return scan(requirements, from, true);
  }
  if (const std::optional<size_t> found = scan(requirements, from, false)) return found;
  return from > 0 && scan(requirements, 0, false) ? std::nullopt : scan(requirements, from, true);
}

std::string Offer::why_nothing(std::span<const Requirement* const> requirements) const {
  if (!fault_.empty()) return fault_;
  if (candidates.empty()) return text("there is no {} on the index", name_);
  std::vector<const Requirement*> all(std::from_range, requirements);
  all.append_range(constraints);
  Files matching;
  for (const Candidate& candidate : candidates) {
    if (std::ranges::all_of(all, [&](const Requirement* one) { return satisfies(candidate, *one); })) {
      matching.append_range(candidate.files);
    }
  }
  const auto is_taken = [&](const IndexFile* file) {
    return installer_.takes(*file) && rules_.takes(*file) && !file->yanked;
  };
  if (std::ranges::any_of(matching, is_taken)) return "only pre-releases match, and --only-final rules them out";
  if (!matching.empty()) return why_none(installer_, matching, rules_);
  for (const Requirement* one : all) {
    if (std::ranges::any_of(candidates, [&](const Candidate& other) { return satisfies(other, *one); })) continue;
    return text("no version matches {}{}; the newest is {}", name_, to_string(one->specifiers),
                to_string(std::ranges::max_element(candidates, {}, &Candidate::version)->version()));
  }
  return "";
}

bool Offer::read(Candidate& candidate, const Catalog& catalog, Wants& wants) const {
  static const Needs unknown{.is_complete = false};
  if (candidate.needs != nullptr) return true;
  if (is_source()) {
    const auto folder = manifest_.folders.find(source_->file.url);
    candidate.needs = folder != manifest_.folders.end() ? &folder->second : &unknown;
  } else {
    candidate.needs = listed_needs(metadata_file(*candidate.taken, candidate.files), catalog, wants);
    if (candidate.needs == nullptr) return false;
  }
  candidate.fault = metadata_fault(installer_, *candidate.taken, *candidate.needs);
  candidate.requirements = parse_valid(parse_requirement, candidate.needs->requirements);
  return true;
}

const std::vector<const Requirement*>& Offer::requirements_of(Candidate& candidate, const std::string& extra) const {
  const auto [found, is_new] = candidate.by_extra.try_emplace(extra);
  if (!is_new) return found->second;
  Environment environment = environment_;
  environment["extra"] = extra;
  found->second = applying(candidate.requirements, environment);
  if (!extra.empty()) {
    const std::vector<const Requirement*>& always = requirements_of(candidate, "");
    std::erase_if(found->second, [&](const Requirement* one) { return std::ranges::contains(always, one); });
  }
  return found->second;
}

Pick Offer::pick(const Candidate& candidate) const {
  const std::string version = candidate.version().release.empty() ? "" : to_string(candidate.version());
  Pick pick = is_source() ? pick_of_source(source_->kind, version)
                          : pick_of(installer_, *candidate.taken, candidate.files, rules_);
  if (is_source() && manifest_.requires_hashes) {
    pick.reason += text("{}the file asks for hashes, so pip refuses a folder or a repository; uv takes it",
                        pick.reason.empty() ? "" : "; ");
  }
  if (candidate.needs != nullptr && !candidate.needs->is_complete) {
    pick.reason += "; what it requires is not known until it is built";
  }
  return pick;
}

std::string Offer::label(const Candidate& candidate) const {
  return candidate.version().release.empty() ? name_ : text("{} {}", name_, to_string(candidate.version()));
}

}  // namespace wheelgate
