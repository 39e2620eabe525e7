#pragma once

// What the solver can choose from for one project on one target. All of it is worked out when first asked for, and kept
// while the solver starts again.

#include "resolve/picks.h"

namespace wheelgate {

struct Candidate {
  Files files;                       // all of one version
  bool is_examined = false;          // `taken` is set
  const IndexFile* taken = nullptr;  // null if the installer takes none of them

  const Needs* needs = nullptr;  // null until it is fetched
  std::optional<std::string> fault;
  std::vector<Requirement> requirements;
  std::map<std::string, std::vector<const Requirement*>> by_extra;  // what each extra adds

  const Version& version() const { return files.front()->version; }
};

class Offer {
 public:
  Offer(const std::string& name, const Manifest& manifest, const Installer& installer, const Environment& environment);

  // Whether the project's files are known. If not, they are added to `wants`.
  bool load(const Catalog& catalog, Wants& wants);

  // The place of the first candidate at or after `from` that satisfies all of `requirements` and the constraints.
  std::optional<size_t> find(std::span<const Requirement* const> requirements, size_t from = 0);
  bool satisfies(const Candidate& candidate, const Requirement& requirement) const;
  // Why `find` finds none. Empty if the requirements contradict each other, which the caller can say better.
  std::string why_nothing(std::span<const Requirement* const> requirements) const;

  // Whether the candidate's metadata is known. If not, it is added to `wants`.
  bool read(Candidate& candidate, const Catalog& catalog, Wants& wants) const;
  // With "" for `extra`, those that need no extra.
  const std::vector<const Requirement*>& requirements_of(Candidate& candidate, const std::string& extra) const;

  Pick pick(const Candidate& candidate) const;
  std::string label(const Candidate& candidate) const;
  // Its key in the catalog. Empty if it does not come from an index.
  const std::string& key() const { return key_; }

  std::vector<Candidate> candidates;  // in the order in which they are tried
  std::vector<const StatedRequirement*> constraints;

 private:
  std::optional<size_t> scan(std::span<const Requirement* const> requirements, size_t from, bool takes_prereleases);
  bool is_source() const { return source_ != nullptr && source_->kind >= SourceKind::repository; }

  std::string name_;
  const Manifest& manifest_;
  const Installer& installer_;
  const Environment& environment_;
  std::string key_;
  const ProjectSource* source_ = nullptr;
  FileRules rules_;
  std::string fault_;  // why no version will do, whatever is required
  bool is_loaded_ = false;
};

}  // namespace wheelgate
