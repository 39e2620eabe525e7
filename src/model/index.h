#pragma once

// What a package index or a conda channel said, as plain data.

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "model/match_spec.h"
#include "model/package.h"
#include "model/tag.h"
#include "model/version.h"

namespace wheelgate {

// Lower-case hex, by the algorithm's name in Python's hashlib.
using Hashes = std::map<std::string, std::string>;

// What a resolver needs to know of a package.
struct Needs {
  std::vector<std::string> requirements;  // Requires-Dist, or conda's `depends`
  std::vector<std::string> constraints;   // conda's `constrains`
  std::string python;                     // Requires-Python
  std::vector<std::string> classifiers;
  std::string name;  // this and `version` are as the metadata has them; empty if that is not known
  std::string version;
  bool is_complete = true;  // false if building the source may add requirements
};

Needs needs_of(const Headers& metadata);
// From an index.json, or a record of a repodata.json.
Needs needs_of(const Tree& record);
// Nothing if the package's metadata is missing or was not read.
std::optional<Needs> needs_of(const Package& package);

// One entry of a project's page or of a channel's repodata.
struct IndexFile {
  std::string file;
  std::string url;  // may hold a secret, so it is never shown
  Hashes hashes;
  std::optional<uint64_t> size;
  bool may_be_local = false;  // the user or a local index named it, so `url` may be a file: URL

  Version version;
  std::optional<WheelName> wheel;
  std::string requires_python;
  std::optional<std::string> yanked;      // the reason, which may be empty
  std::optional<Hashes> metadata_hashes;  // present if the index offers URL.metadata

  struct Conda {
    std::string subdir;
    std::string version;
    std::string build;
    Needs needs;
    std::string build_number;
    std::vector<std::string> flags;
    std::map<std::string, std::vector<std::string>> extra_depends;
  };
  std::optional<Conda> conda;

  // Builds for different subdirs may share a file name.
  std::string name() const { return conda ? conda->subdir + '/' + file : file; }
};

// Sets `version` and `wheel` from the file's name. False if that is not the name of a wheel or sdist of the project.
bool identify_file(IndexFile& file, const std::string& project);

// Whether a conda package's version, build and flags will do. Its name is not looked at.
bool admits(const MatchSpec& spec, const IndexFile& file);

// A project's key in a Catalog: its name, and then `index` if it must come from that one.
inline std::string project_key(const std::string& name, const std::string& index) {
  return index.empty() ? name : name + ' ' + index;
}

// A file of the release that is audited, and what fetching it showed.
struct PublishedFile {
  IndexFile listed;
  std::optional<uint64_t> size;
  Hashes hashes;               // empty unless all of it was fetched
  std::optional<Needs> needs;  // by its own metadata

  struct MetadataFile {
    Needs needs;
    Hashes hashes;
  };
  std::optional<MetadataFile> metadata_file;
  bool lacks_metadata_file = false;  // offered, but not there
};

// The document /pypi/NAME/VERSION/json.
struct ReleaseDocument {
  Needs needs;
  bool lists_requirements = false;       // `requires_dist` is not null
  std::map<std::string, Hashes> hashes;  // by file name
};

// As much of the indexes as the release's requirements lead to.
struct Catalog {
  std::map<std::string, std::vector<IndexFile>> projects;  // by key, newest first; empty if there is none
  std::map<std::string, Needs> needs;                      // of wheels and sdists, by URL
  std::set<std::string> subdirs;                           // those that the channels have
  std::string failure;                                     // why it could not be completed
};

// What a Catalog still lacks. The files point into it.
struct Wants {
  std::set<std::string> projects;
  std::map<std::string, const IndexFile*> files;  // by URL

  bool empty() const { return projects.empty() && files.empty(); }
};

struct IndexRelease {
  std::string name;
  std::string version;
  std::vector<std::string> extras;  // asked for, as in NAME[extra]
  std::vector<PublishedFile> files;
  std::vector<IndexFile> yanked;  // left out of `files`
  std::optional<ReleaseDocument> document;
  std::string document_failure;         // why it is not known whether there is one
  std::map<std::string, Hashes> local;  // the user's own copies, by IndexFile::name
  Catalog catalog;
};

}  // namespace wheelgate
