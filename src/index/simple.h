#pragma once

// A Python package index. `index` is its address, such as https://example.org/simple, and names are normalised.
// Whatever goes wrong is an `io` or `limit` Error: a bad page proves nothing about a package.

#include <optional>
#include <string>
#include <vector>

#include "index/http.h"
#include "model/index.h"

namespace wheelgate {

// The wheels and sdists of a project; none if the index does not have it. Some indexes answer 403 for a name that they
// lack, so with `refusal` that answer is no Error, and its message goes there.
std::vector<IndexFile> fetch_project(const HttpClient& http, const std::string& index, const std::string& name,
                                     std::string* refusal = nullptr);

// All that a flat index or a --find-links page or folder lists, of any project, and not yet identified.
std::vector<IndexFile> fetch_links(const HttpClient& http, const std::string& url);

// Nothing if the index has no such API.
std::optional<ReleaseDocument> fetch_release_document(const HttpClient& http, const std::string& index,
                                                      const std::string& name, const std::string& version);

// Nothing if the index offers none, or does not have what it offers.
std::optional<PublishedFile::MetadataFile> fetch_metadata_file(const HttpClient& http, const IndexFile& file);

}  // namespace wheelgate
