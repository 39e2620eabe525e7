// Where the files of one release disagree on what resolvers read. Poetry, uv and PyPI's JSON take the metadata of one
// file for all, so a difference gives some platform the wrong dependencies.

#include "facts/release.h"
#include "model/requirement.h"
#include "model/try_parse.h"

namespace wheelgate {
namespace {

// What a field's values mean, each with one way in which it is written.
using Meanings = std::map<std::string, std::string>;

Meanings meanings_of(const ReleasePackage& package, std::string_view field) {
  Meanings meanings;
  for (const std::string& value : package.metadata(field)) {
    if (field == "Provides-Extra") {
      meanings[normalize_name(value)] = normalize_name(value);
      continue;
    }
    // A Requires-Python is compared as a requirement with no name.
    const auto parsed = field == "Requires-Dist"
                            ? try_parse(parse_requirement, value)
                            : try_parse(parse_specifiers, value).transform([](const SpecifierSet& set) {
                                return Requirement{.specifiers = set};
                              });
    meanings[parsed ? comparison_key(*parsed) : value] = parsed ? to_string(*parsed) : value;
  }
  return meanings;
}

// An sdist's field says something about its wheels only from metadata 2.2, and unless it is marked Dynamic.
bool commits_to(const ReleasePackage& package, std::string_view field) {
  if (package.identity.format == PackageFormat::wheel) return true;
  const std::vector<std::string> versions = package.metadata("Metadata-Version");
  if (package.identity.format != PackageFormat::sdist || versions.empty()) return false;
  return DottedVersion(versions.front()) >= DottedVersion{2, 2} &&
         !std::ranges::contains(package.metadata("Dynamic"), lower(field), lower);
}

void compare_field(std::span<const ReleasePackage* const> packages, const std::string& field, Sink& sink) {
  std::vector<Meanings> each;
  Meanings all;
  for (const ReleasePackage* package : packages) all.insert_range(each.emplace_back(meanings_of(*package, field)));
  for (const auto& [meaning, spelling] : all) {
    std::vector<std::string> with;
    std::vector<std::string> without;
    for (size_t i = 0; i < packages.size(); ++i) {
      (each[i].contains(meaning) ? with : without).push_back(packages[i]->identity.file);
    }
    if (without.empty()) continue;
    sink.add({.text = spelling, .attributes = {{"field", field}}, .detail = field, .notes = sides_of(with, without)});
  }
}

std::optional<SkipReason> metadata_differences(const ReleaseContext& release, Sink& sink) {
  bool has_compared = false;
  for (const char* field : {"Requires-Dist", "Requires-Python", "Provides-Extra"}) {
    // To a resolver, 2.1.0+cpu and 2.1.0+cu121 are two versions.
    std::map<std::string, std::vector<const ReleasePackage*>> versions;
    for (const ReleasePackage& package : release.packages) {
      if (commits_to(package, field)) versions[identity_values(package.identity, "local").front()].push_back(&package);
    }
    for (const auto& [local, packages] : versions) {
      has_compared |= packages.size() > 1;
      compare_field(packages, field, sink);
    }
  }
  if (!has_compared) return not_applicable("no two wheels or sdists to compare");
  return std::nullopt;
}

const RegisterFacts metadata_mismatch_facts{
    {.name = "metadata-difference",
     .summary =
         "Each value of Requires-Dist, Requires-Python or Provides-Extra (the `field`) that only some files of "
         "a release have. Values are compared by meaning, and an sdist counts unless it marks the field Dynamic.",
     .attributes = {"field"},
     .uses = {"metadata"},
     .of_release = metadata_differences},
};

}  // namespace

}  // namespace wheelgate
