#pragma once

// What a requirements file, a lock file or a pyproject.toml asks for, as plain data. An `origin` is "file:line".

#include "model/index.h"
#include "model/requirement.h"

namespace wheelgate {

// Each as "sha256:HEX". A file must have one of them, unless there are none.
using AllowedHashes = std::set<std::string>;

// It never has a URL: a ProjectSource takes the place of that.
struct StatedRequirement : Requirement {
  std::string origin;
  AllowedHashes hashes;
};

// `folder` is a project on this machine, and `repository` one in version control.
enum class SourceKind { index, archive, repository, folder };

// Where a project must come from, wherever the marker holds.
struct ProjectSource {
  std::string name;
  std::optional<Marker> marker;
  SourceKind kind = SourceKind::index;
  IndexFile file;  // for an index, only `url` is set, and for a repository or a folder, `version` too if it is known
  std::string origin;
};

struct LockedEdge {
  std::string name;
  std::optional<Marker> marker;
  std::vector<std::string> extras;
  size_t package = 0;  // its place in Manifest::locked
};

struct LockedPackage {
  std::string name;
  std::optional<Marker> marker;  // where it is installed, if no edge decides that
  std::string version;           // may be empty for source
  std::string requires_python;
  SourceKind kind = SourceKind::archive;
  std::string index;
  std::string missing_path;  // its folder or sdist, if that should be on this machine and is not
  std::vector<IndexFile> files;
  std::map<std::string, std::vector<LockedEdge>> dependencies;  // by extra; "" has those that need none
  std::string origin;
};

struct Manifest {
  enum class Kind { requirements, listed_lock, graph_lock };
  Kind kind = Kind::requirements;
  std::string requires_python;
  std::vector<Marker> environments;  // one must hold, unless there are none

  std::vector<StatedRequirement> requirements;
  std::vector<StatedRequirement> constraints;
  std::vector<StatedRequirement> overrides;  // each takes the place of all requirements for its project
  std::vector<ProjectSource> sources;
  std::map<std::string, Needs> folders;  // the requirements of each project on this machine, by URL

  std::vector<LockedPackage> locked;
  std::vector<LockedEdge> roots;  // of a graph

  // The options of a requirements file. The sets hold names, or ":all:".
  std::string index_url;
  std::vector<std::string> extra_index_urls;
  std::vector<std::string> links;
  std::vector<std::string> trusted_hosts;
  std::set<std::string> only_binary;
  std::set<std::string> no_binary;
  std::set<std::string> prereleases;
  std::set<std::string> only_final;
  bool has_no_index = false;
  bool prefers_binary = false;
  bool requires_hashes = false;
};

}  // namespace wheelgate
