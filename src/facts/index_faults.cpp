// Where what an index says about a release's files is not what the files say.

#include <algorithm>

#include "base/text.h"
#include "facts/release.h"
#include "loader/requirements.h"
#include "model/index.h"
#include "model/match_spec.h"
#include "model/requirement.h"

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
  for (const Requirement& one : valid_requirements(needs.requirements)) requirements[comparison_key(one)] = one;
  return requirements;
}

std::string python_key(const std::string& requires_python) {
  try {
    return comparison_key({.name = "python", .specifiers = parse_specifiers(requires_python)});
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::limit) throw;
    return requires_python;
  }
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
        found.add(file, to_string(one), detail, may_apply(one, wheel.pythons, wheel.abis, wheel.platforms));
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
    try {
      specs.insert(to_string(parse_match_spec(source)));
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::limit) throw;
      specs.insert(source);
    }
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

void expect_document_known(const IndexRelease& release) {
  if (!release.document_failure.empty()) fail(ErrorKind::io, "{}", release.document_failure);
}

std::optional<Excuse> metadata_differences(const ReleaseContext& context, Sink& sink) {
  if (context.index == nullptr) return not_from_index();
  expect_document_known(*context.index);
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
  if (has_unread && found.empty()) return needs_deep();
  return has_compared ? std::nullopt : std::optional(not_applicable("the index states no metadata of a wheel"));
}

class HashCheck {
 public:
  explicit HashCheck(Sink& sink) : sink_(sink) {}

  void add(const std::string& file, std::string detail) {
    has_found = true;
    sink_.add({.text = file, .detail = std::move(detail)});
  }

  // Returns whether they have an algorithm in common. One difference is enough to report.
  bool compare(const std::string& file, const Hashes& listed, const Hashes& other, std::string_view whose) {
    bool is_compared = false;
    for (const auto& [algorithm, digest] : other) {
      const auto found = listed.find(algorithm);
      if (found == listed.end()) continue;
      is_compared = true;
      if (found->second == digest) continue;
      add(file, text("{} {:.16} on the index, {:.16} {}", algorithm, found->second, digest, whose));
      break;
    }
    return is_compared;
  }

  void check(const PublishedFile& file, const IndexRelease& release) {
    const IndexFile& listed = file.listed;
    const std::string name = listed.name();
    if (listed.size && file.size && listed.size != file.size && (file.hashes.empty() || listed.hashes.empty())) {
      add(name, text("the index lists {} bytes, and serves {}", *listed.size, *file.size));
    }
    if (file.metadata_file)
      compare(name + ".metadata", *listed.metadata_hashes, file.metadata_file->hashes, "as served");
    if (release.document && release.document->hashes.contains(name)) {
      compare(name, listed.hashes, release.document->hashes.at(name), "in its JSON API");
    }
    bool is_compared = compare(name, listed.hashes, file.hashes, "as served");
    if (const auto copy = release.local.find(name); copy != release.local.end()) {
      is_compared |= compare(name, file.hashes.empty() ? listed.hashes : file.hashes, copy->second, "here");
    } else if (!release.local.empty()) {
      add(name, "is published, but is not among the local files");
    }
    has_verified |= is_compared;
    has_unfetched |= !is_compared && file.hashes.empty();
  }

  bool has_found = false;
  bool has_verified = false;
  bool has_unfetched = false;

 private:
  Sink& sink_;
};

std::optional<Excuse> hash_differences(const ReleaseContext& context, Sink& sink) {
  if (context.index == nullptr) return not_from_index();
  const IndexRelease& release = *context.index;
  HashCheck hashes(sink);
  for (const PublishedFile& file : release.files) hashes.check(file, release);
  for (const auto& [name, copy] : release.local) {
    if (std::ranges::contains(release.files, name, [](const auto& file) { return file.listed.name(); })) continue;
    hashes.add(name, std::ranges::contains(release.yanked, name, &IndexFile::name) ? "is yanked" : "is not published");
  }
  if (hashes.has_found) return std::nullopt;
  if (hashes.has_unfetched) return needs_deep();
  return hashes.has_verified ? std::nullopt : std::optional(not_applicable("the index states no hashes"));
}

const RegisterFacts registration{
    {.name = "index-metadata-difference",
     .summary = "Each requirement, and Requires-Python, on which a file of a release disagrees with the index's page, "
                "`.metadata` file, JSON API or repodata. `harm` is `certain` if a resolver would go wrong for the "
                "users of that file, else `possible`.",
     .attributes = {"harm"},
     .of_release = metadata_differences},
    {.name = "index-hash-difference",
     .summary = "Each file of a release whose hash or size is not what the index lists, or that differs from the local "
                "copy, or that is on only one of those two sides.",
     .of_release = hash_differences},
};

}  // namespace
}  // namespace wheelgate
