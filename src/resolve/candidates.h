#pragma once

// What the resolvers share: which requirements apply, which file an installer takes, and why it takes none.

#include "analysis/installer.h"
#include "model/manifest.h"

namespace wheelgate {

using Files = std::vector<const IndexFile*>;

// What the user asks of a project's files, beyond what the installer does.
struct FileRules {
  bool takes_wheels = true;
  bool takes_sdists = true;
  AllowedHashes hashes;

  bool takes(const IndexFile& file) const;
};

// False only if `known` shows that the file has none of the hashes.
bool may_have_hash(const Hashes& known, const AllowedHashes& allowed);

std::string version_of(const IndexFile& file);

// Of two files of one version that the installer takes, whether it prefers `a`.
bool is_preferred(const Installer& installer, const IndexFile& a, const IndexFile& b);
// Of the files of one version. Null if it takes none.
const IndexFile* best_of(const Installer& installer, const Files& files, const FileRules& rules = {});

// Why the installer takes none of `files`, which are newest first, or at least none of the wheels among them.
std::string why_none(const Installer& installer, const Files& files, const FileRules& rules = {});

// Why an installer drops a file once it has read the metadata, as a phrase that follows the name and version.
std::optional<std::string> metadata_fault(const Installer& installer, const IndexFile& file, const Needs& needs);

// Null if it has yet to be fetched, and it is then added to `wants`.
const Needs* listed_needs(const IndexFile& file, const Catalog& catalog, Wants& wants);
// How many files to ask for at once after that many have failed. More will fail, and each request is a round trip.
constexpr size_t read_ahead(size_t failed) { return std::clamp<size_t>(failed, 1, 16); }

// A Python is mostly named by its series, and a marker may hold for only some of its patch releases. This is the newest
// of them for which it holds, or nothing. `if_unknown` is the answer for a marker about anything else that is not
// known.
std::optional<int> newest_patch(const std::optional<Marker>& marker, const Environment& environment, bool if_unknown);

// Those of `items`, each with a name and a marker, that one installation may get. Where those of one name are for
// different patch releases, the newest counts. With `only`, those of other names are left out.
template <typename Item>
std::vector<const Item*> applying(const std::vector<Item>& items, const Environment& environment,
                                  std::optional<std::string_view> only = {}) {
  std::vector<std::pair<const Item*, int>> held;
  std::map<std::string_view, int> newest;
  for (const Item& item : items) {
    if (only && item.name != *only) continue;
    const std::optional<int> patch = newest_patch(item.marker, environment, true);
    if (!patch) continue;
    held.emplace_back(&item, *patch);
    newest[item.name] = std::max(newest[item.name], *patch);
  }
  std::vector<const Item*> found;
  for (const auto& [item, patch] : held) {
    if (patch == newest[item->name]) found.push_back(item);
  }
  return found;
}

}  // namespace wheelgate
