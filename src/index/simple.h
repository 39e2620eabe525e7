#pragma once

// A Python package index. `index` is its address, such as https://example.org/simple, and names are normalised.
// Whatever goes wrong is an `io` or `limit` Error: a bad page proves nothing about a package.

#include <optional>
#include <string>
#include <vector>

#include "index/http.h"
#include "model/index.h"

namespace wheelgate {

// The wheels and sdists of a project; none if the index does not have it.
std::vector<IndexFile> fetch_project(const HttpClient& http, const std::string& index, const std::string& name);

// Nothing if the index has no such API.
std::optional<ReleaseDocument> fetch_release_document(const HttpClient& http, const std::string& index,
                                                      const std::string& name, const std::string& version);

// Nothing if the index offers none, or does not have what it offers.
std::optional<PublishedFile::MetadataFile> fetch_metadata_file(const HttpClient& http, const IndexFile& file);

// Sets `version` and `wheel` from the file's name. False if that is not the name of a wheel or sdist of the project.
bool identify_file(IndexFile& file, const std::string& project);

}  // namespace wheelgate
