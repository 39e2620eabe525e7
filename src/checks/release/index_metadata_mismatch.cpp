#include "analysis/markers.h"
#include "facts/release.h"
#include "model/index.h"
#include "model/match_spec.h"
#include "model/try_parse.h"

namespace wheelgate {
namespace {

// One value for each difference, however many files have it.
class Differences {
 public:
  void add(const PublishedFile& file, std::string value, std::string detail, bool is_serious) {
    Entry& entry = entries_[{std::move(value), std::move(detail)}];
    entry.files.push_back(file.listed.name());
    entry.is_serious |= is_serious;
  }

  bool empty() const { return entries_.empty(); }

  // The files take the place of "{files}" in a detail.
  void report(Sink& sink) const {
    for (const auto& [key, entry] : entries_) {
      sink.add({.text = key.first,
                .mitigation = only_if(!entry.is_serious, Mitigation::resolves_anyway),
                .detail = replace_all(key.second, "{files}", samples_of(entry.files, 1))});
    }
  }

 private:
  struct Entry {
    std::vector<std::string> files;
    bool is_serious = false;
  };
  std::map<std::pair<std::string, std::string>, Entry> entries_;
};

// By a key that is equal for those that mean the same.
std::map<std::string, Requirement> by_meaning(const Needs& needs) {
  std::map<std::string, Requirement> requirements;
  for (const Requirement& one : parse_valid(parse_requirement, needs.requirements))
    requirements[comparison_key(one)] = one;
  return requirements;
}

std::string python_key(const std::string& requires_python) {
  const auto specifiers = try_parse(parse_specifiers, requires_python);
  return specifiers ? comparison_key({.name = "python", .specifiers = *specifiers}) : requires_python;
}

void compare_python(const PublishedFile& file, const std::string& told, std::string_view teller, Differences& found) {
  const std::string& own = file.needs->python;
  if (python_key(told) == python_key(own)) return;
  found.add(file, "Requires-Python",
            text("{} in {}, {} in {{files}}", told.empty() ? "absent" : told, teller, own.empty() ? "absent" : own),
            !told.empty() && !own.empty());
}

void compare_requirements(const PublishedFile& file, const Needs& told, std::string_view teller, Differences& found) {
  const auto theirs = by_meaning(told);
  const auto own = by_meaning(*file.needs);
  const WheelName& wheel = *file.listed.wheel;
  const auto add_missing = [&](const auto& from, const auto& other, const std::string& detail) {
    for (const auto& [key, one] : from) {
      // A requirement that is for other platforms or Pythons than the wheel's hurts none of its users.
      if (!other.contains(key))
        found.add(file, to_string(one), detail,
                  applies(one, environments_of(wheel.pythons, wheel.abis, wheel.platforms)) != Applies::never);
    }
  };
  add_missing(own, theirs, text("not in {}, but in {{files}}", teller));
  add_missing(theirs, own, text("in {}, but not in {{files}}", teller));
}

void compare_wheel(const PublishedFile& file, const std::optional<ReleaseDocument>& document, Differences& found) {
  if (!file.listed.requires_python.empty()) compare_python(file, file.listed.requires_python, "the index", found);
  if (file.lacks_metadata_file) found.add(file, ".metadata", "the index offers it for {files}, but has none", true);
  if (file.metadata_file) {
    compare_python(file, file.metadata_file->needs.python, "the .metadata file", found);
    compare_requirements(file, file.metadata_file->needs, "the .metadata file", found);
  }
  if (!document) return;
  if (!document->needs.python.empty() && document->needs.python != file.listed.requires_python) {
    compare_python(file, document->needs.python, "the JSON API", found);
  }
  if (document->lists_requirements) {
    compare_requirements(file, document->needs, "the JSON API", found);
  } else if (!file.needs->requirements.empty()) {
    // Poetry then reads a wheel, but other users of the API see no requirements.
    found.add(file, "requires_dist", "null in the JSON API, though there are requirements in {files}", false);
  }
}

std::set<std::string> conda_specs(const std::vector<std::string>& sources) {
  std::set<std::string> specs;
  for (const std::string& source : sources) {
    const auto spec = try_parse(parse_match_spec, source);
    specs.insert(spec ? to_string(*spec) : source);
  }
  return specs;
}

// Channels patch their repodata on purpose, and solvers go by the patch.
void compare_conda(const PublishedFile& file, Differences& found) {
  for (const auto list : {&Needs::requirements, &Needs::constraints}) {
    const char* key = list == &Needs::requirements ? "depends" : "constrains";
    const std::set<std::string> theirs = conda_specs(file.listed.conda->needs.*list);
    const std::set<std::string> own = conda_specs((*file.needs).*list);
    for (const std::string& spec : theirs) {
      if (!own.contains(spec)) found.add(file, spec, text("repodata adds it to `{}` of {{files}}", key), false);
    }
    for (const std::string& spec : own) {
      if (!theirs.contains(spec)) found.add(file, spec, text("repodata drops it from `{}` of {{files}}", key), false);
    }
  }
}

std::optional<SkipReason> differences_from_index(const ReleaseContext& context, Sink& sink) {
  if (context.index == nullptr) return not_from_index();
  Differences found;
  bool has_compared = false;
  bool has_unread = false;
  for (const PublishedFile& file : context.index->files) {
    const IndexFile& listed = file.listed;
    has_unread |= listed.conda && !file.needs && file.size && file.hashes.empty();
    if (!file.needs || (!listed.conda && !listed.wheel)) continue;
    has_compared |=
        listed.conda || listed.metadata_hashes || !listed.requires_python.empty() || context.index->document;
    listed.conda ? compare_conda(file, found) : compare_wheel(file, context.index->document, found);
  }
  found.report(sink);
  // pip and uv do without the JSON API, so its outage leaves the audit complete.
  const std::string& outage = context.index->document_failure;
  if (!outage.empty() && found.empty()) return skipped("needs the JSON API: " + outage);
  if (has_unread && found.empty()) return needs_deep();
  return has_compared ? std::nullopt : std::optional(not_applicable("the index states no metadata of a wheel"));
}

const RegisterFacts index_metadata_mismatch_facts{
    {.name = "index-metadata-difference",
     .summary = "Each requirement, and Requires-Python, on which a file of a release disagrees with the index's page, "
                "`.metadata` file, JSON API or repodata. `harm` is `certain` if a resolver would go wrong for the "
                "users of that file, else `possible`.",
     .attributes = {"harm"},
     .of_release = differences_from_index},
};

}  // namespace

}  // namespace wheelgate
