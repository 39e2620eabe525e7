#pragma once

// The steps that `deps` takes for a lock and for a solved set alike.

#include "model/install_plan.h"
#include "resolve/candidates.h"

namespace wheelgate {

// By the manifest's --only-binary and --no-binary.
FileRules rules_for(const Manifest& manifest, const std::string& name);

// For the file that the installer takes of `files`, which are those of one version.
Pick pick_of(const Installer& installer, const IndexFile& taken, const Files& files, const FileRules& rules);
// For a repository or a folder.
Pick pick_of_source(SourceKind kind, std::string version);

// The file whose metadata stands for that of `taken`: as for uv, any wheel of the version speaks for its sdist.
const IndexFile& metadata_file(const IndexFile& taken, const Files& files);

// The newest final version with a wheel that the installer takes. Empty if there is none, or if more is wanted.
std::string newest_with_wheel(const Installer& installer, const std::string& key, const Catalog& catalog, Wants& wants);

// Gives each pick the shortest chain from one that only the file itself asks for.
void add_chains(InstallPlan& plan);

}  // namespace wheelgate
