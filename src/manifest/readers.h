#pragma once

// What the readers of the four formats share.

#include "base/tree.h"
#include "manifest/read.h"

namespace wheelgate {

// The manifest that is being built, with what it takes to follow the references in it.
struct ManifestBuilder {
  const ManifestOptions& options;
  Manifest manifest;
  std::map<std::string, std::set<std::string>> folder_extras;  // those that were read, by the folder's URL

  // Parses a requirement that may also be a path or a URL, as pip's may. A reference becomes one of the manifest's
  // sources, and the result then has no URL. `folder` is where paths start, and is nothing for a file on a server.
  Requirement take_requirement(std::string_view written, const std::optional<std::string>& folder,
                               const std::string& origin);
  // `place` is a path or a URL. The name is taken from it if `requirement` has none.
  void add_reference(Requirement& requirement, const std::string& place, const std::optional<std::string>& folder,
                     const std::string& origin);
};

void read_requirements_file(const std::string& path, ManifestBuilder& builder);
void read_pyproject(const std::string& path, const Tree& document, ManifestBuilder& builder);
void read_pylock(const std::string& path, const Tree& document, ManifestBuilder& builder);
void read_uv_lock(const std::string& path, const Tree& document, ManifestBuilder& builder);

// Notes what the project in a folder requires, with those extras, and returns its name and version.
const Needs& read_project_folder(const std::string& url, const std::vector<std::string>& extras,
                                 ManifestBuilder& builder);

// Calls `work`, and puts `origin` before the message of a `malformed` or `io` Error from it.
void at_origin(const std::string& origin, const std::function<void()>& work);

// "sha256:HEX" or "sha256=HEX", in lower case. Throws a `malformed` Error.
std::pair<std::string, std::string> parse_hash(std::string_view written);

// A project's name, in its normal form. Rejects one that is not valid.
std::string name_at(const Tree& node);

// Both must hold.
std::optional<Marker> both(std::optional<Marker> a, const std::optional<Marker>& b);

// Rejects any of `wanted` that is not among `known`. `what` is "extra" or "group".
void expect_named(const std::vector<std::string>& wanted, const std::vector<std::string>& known, std::string_view what,
                  const std::string& path);

}  // namespace wheelgate
