// The Simple API has one page for each project, at INDEX/NAME/, in JSON or as HTML with one link for each file. An
// entry gives the file's address and may give hashes, Requires-Python, that it is yanked, and that its METADATA is
// served at the same address plus ".metadata". Warehouse and its imitators also describe each release at
// /pypi/NAME/VERSION/json, beside /simple, from the form fields of the release's first upload.

#include "index/simple.h"

#include <algorithm>

#include "base/text.h"
#include "index/html.h"
#include "index/remote.h"
#include "index/url.h"
#include "model/name.h"
#include "package/headers.h"

namespace wheelgate {
namespace {

constexpr const char* page_types =
    "application/vnd.pypi.simple.v1+json, application/vnd.pypi.simple.v1+html;q=0.1, text/html;q=0.01";
// The current name first. In HTML each has "data-" before it.
constexpr const char* metadata_keys[] = {"core-metadata", "dist-info-metadata", "data-dist-info-metadata"};

std::string string_or_empty(const Tree& node) { return node ? node.string() : ""; }

Hashes hashes_in(const Tree& table) {
  Hashes hashes;
  for (const auto& [algorithm, digest] : table.entries()) {
    if (digest && !digest.string().empty()) hashes[lower(algorithm)] = lower(digest.string());
  }
  return hashes;
}

// From "sha256=HEX".
Hashes hashes_in(std::string_view assignment) {
  const auto parts = split(assignment, '=');
  if (parts.size() != 2 || parts[1].empty() || !is_known_hash(lower(parts[0]))) return {};
  return {{lower(parts[0]), lower(parts[1])}};
}

bool is_set(const Tree& flag) { return flag && (!flag.is(Tree::Kind::boolean) || flag.boolean()); }

IndexFile file_of(const Tree& entry, const std::string& base) {
  IndexFile file{.file = entry["filename"].string(),
                 .url = resolve_url(base, entry["url"].string()),
                 .hashes = hashes_in(entry["hashes"]),
                 .requires_python = string_or_empty(entry["requires-python"])};
  if (entry["size"] && entry["size"].integer() > 0) file.size = entry["size"].integer();
  if (const Tree& yanked = entry["yanked"]; is_set(yanked)) {
    file.yanked = yanked.is(Tree::Kind::string) ? yanked.string() : "";
  }
  for (const char* key : metadata_keys) {
    if (!entry[key]) continue;
    if (is_set(entry[key])) file.metadata_hashes = entry[key].is(Tree::Kind::table) ? hashes_in(entry[key]) : Hashes();
    break;
  }
  return file;
}

std::vector<IndexFile> files_of_json(const HttpResponse& page) {
  const Tree document = parse_json(page.body);
  const std::string version = string_or_empty(document["meta"]["api-version"]);
  if (!version.empty() && split(version, '.').front() != "1") malformed("it has version {} of the API", version);
  if (!document["files"]) malformed("it has no 'files'");
  std::vector<IndexFile> files;
  for (const Tree& entry : document["files"].items()) files.push_back(file_of(entry, page.url));
  return files;
}

// Like installers, this takes the file's name from the address and not from the link's text.
IndexFile file_of(HtmlTag& link, const std::string& base) {
  const std::string href(trim(link.attributes["href"]));
  IndexFile file{.file = percent_decode(base_name(std::string_view(href).substr(0, href.find_first_of("?#")))),
                 .url = resolve_url(base, href),
                 .requires_python = link.attributes["data-requires-python"]};
  if (href.contains('#')) file.hashes = hashes_in(std::string_view(href).substr(href.find('#') + 1));
  if (link.attributes.contains("data-yanked")) file.yanked = link.attributes["data-yanked"];
  for (const char* key : metadata_keys) {
    const auto found = link.attributes.find(text("data-{}", key));
    if (found == link.attributes.end()) continue;
    if (found->second != "false") file.metadata_hashes = hashes_in(std::string_view(found->second));
    break;
  }
  return file;
}

std::vector<IndexFile> files_of_html(const HttpResponse& page) {
  std::vector<IndexFile> files;
  std::string base = page.url;
  for (HtmlTag& tag : start_tags(page.body)) {
    if (!tag.attributes.contains("href")) continue;
    if (tag.name == "base") base = resolve_url(page.url, tag.attributes["href"]);
    if (tag.name == "a") files.push_back(file_of(tag, base));
  }
  return files;
}

// A page about maintenance or signing in also has status 200 and no files, but does not mean that there are none.
bool is_empty_listing(const HttpResponse& page, const std::string& name) {
  const std::string body = normalize_name(page.body);
  if (body.contains("pypi:repository-version") || body.contains("links for " + name)) return true;
  bool is_in_tag = false;
  return body.contains("<html") && std::ranges::all_of(body, [&](char c) {
           const bool was_in_tag = std::exchange(is_in_tag, c == '<' || (is_in_tag && c != '>'));
           return was_in_tag || is_in_tag || is_space(c);
         });
}

std::vector<IndexFile> files_of_page(const HttpResponse& page, const std::string& name) {
  const bool is_json = page.content_type.contains("json");
  if (!is_json && !page.content_type.contains("html")) malformed("its type is '{}'", page.content_type);
  std::vector<IndexFile> files = is_json ? files_of_json(page) : files_of_html(page);
  const bool names_project =
      std::ranges::any_of(files, [&](const IndexFile& file) { return normalize_name(file.file).starts_with(name); });
  if (!is_json && !names_project && !is_empty_listing(page, name)) malformed("it does not list files of {}", name);
  std::vector<IndexFile> known;
  for (IndexFile& file : files) {
    if (identify_file(file, name)) known.push_back(std::move(file));
  }
  return known;
}

ReleaseDocument document_of(const Tree& json) {
  const Tree& info = json["info"];
  if (!info) malformed("it has no 'info'");
  ReleaseDocument document{
      .needs = {.requirements = info["requires_dist"].strings(), .python = string_or_empty(info["requires_python"])},
      .lists_requirements = static_cast<bool>(info["requires_dist"])};
  for (const Tree& entry : json["urls"].items()) {
    document.hashes[entry["filename"].string()] = hashes_in(entry["digests"]);
  }
  return document;
}

}  // namespace

bool identify_file(IndexFile& file, const std::string& project) {
  if (file.file.contains('/')) return false;
  file.wheel = parse_wheel_name(file.file);
  std::optional<SdistName> name;
  if (file.wheel) {
    name = {file.wheel->name, file.wheel->version};
  } else {
    name = parse_sdist_name(replace_all(replace_all(file.file, ".tar.bz2", ".tar.gz"), ".tgz", ".tar.gz"));
  }
  if (!name || normalize_name(name->name) != project) return false;
  const std::optional<Version> version = parse_version(name->version);
  if (version) file.version = *version;
  return version.has_value();
}

std::vector<IndexFile> fetch_project(const HttpClient& http, const std::string& index, const std::string& name) {
  const HttpResponse page = http.get({.url = with_path_suffix(index, '/' + name + '/'), .accept = page_types});
  if (page.is_missing()) return {};
  page.expect_ok();
  try {
    return files_of_page(page, name);
  } catch (const Error& error) {
    fail(ErrorKind::io, "{}: not a project's page: {}", shown_url(page.url), error.what());
  }
}

std::optional<ReleaseDocument> fetch_release_document(const HttpClient& http, const std::string& index,
                                                      const std::string& name, const std::string& version) {
  if (base_name(index) != "simple") return std::nullopt;
  const HttpResponse answer =
      http.get({.url = text("{}/pypi/{}/{}/json", folder_name(index), name, percent_encode(version)),
                .accept = "application/json"});
  // An index without the API may refuse the path in any way, or answer with its front page.
  if (!answer.is_ok() || (!answer.content_type.contains("json") && !trim(answer.body).starts_with('{'))) {
    return std::nullopt;
  }
  try {
    return document_of(parse_json(answer.body));
  } catch (const Error& error) {
    fail(ErrorKind::io, "{}: not a release's description: {}", shown_url(answer.url), error.what());
  }
}

std::optional<PublishedFile::MetadataFile> fetch_metadata_file(const HttpClient& http, const IndexFile& file) {
  if (!file.metadata_hashes) return std::nullopt;
  const HttpResponse answer = http.get({.url = with_path_suffix(file.url, ".metadata"), .accept = "*/*"});
  if (answer.is_missing()) return std::nullopt;
  answer.expect_ok();
  const Headers headers = parse_headers(answer.body, file.file + ".metadata");
  if (!headers.first("Name")) fail(ErrorKind::io, "{}: not a package's metadata", shown_url(answer.url));
  MultiHasher hasher(*file.metadata_hashes);
  hasher.update(answer.body);
  return PublishedFile::MetadataFile{needs_of(headers), hasher.finish()};
}

}  // namespace wheelgate
