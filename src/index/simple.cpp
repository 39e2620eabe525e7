// The Simple API has one page for each project, at INDEX/NAME/, in JSON or as HTML with one link for each file. An
// entry gives the file's address and may give hashes, Requires-Python, that it is yanked, and that its METADATA is
// served at the same address plus ".metadata". Warehouse and its imitators also describe each release at
// /pypi/NAME/VERSION/json, beside /simple, from the form fields of the release's first upload.

#include "index/simple.h"

#include <algorithm>

#include "base/json.h"
#include "base/text.h"
#include "index/html.h"
#include "index/remote.h"
#include "index/url.h"
#include "model/cursor.h"
#include "model/name.h"
#include "package/headers.h"
#include "secrets/urls.h"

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

// From "sha256=HEX", perhaps among other settings that "&" divides.
Hashes hashes_in(std::string_view settings) {
  for (Cursor cursor{settings}; !cursor.at_end(); cursor.take(1)) {
    Cursor setting{cursor.take(cursor.rest.find('&'))};
    const std::string algorithm = lower(setting.take_while(is_word));
    if (setting.accept("=") && !setting.at_end() && is_known_hash(algorithm)) return {{algorithm, lower(setting.rest)}};
  }
  return {};
}

bool is_set(const Tree& flag) {
  if (flag.is(Tree::Kind::string)) return !flag.string().empty();
  return flag && (!flag.is(Tree::Kind::boolean) || flag.boolean());
}

// A later minor version only adds to a page.
void expect_known_version(const std::string& version) {
  if (!version.empty() && trim(version.substr(0, version.find('.'))) != "1") {
    malformed("it has version {:.20} of the API, which needs a later wheelgate", version);
  }
}

// Keeps the wheels and sdists of one project or, if `project` is empty, every file.
struct Listing {
  const std::string& project;
  bool is_local = false;
  std::vector<IndexFile> files;
  bool names_packages = false;
  ParsedSize size{"the memory that its files take"};

  void add(IndexFile file) {
    enforce(Limit::path_length, file.file.size(), "the length of a file's name");
    const size_t hashes = file.hashes.size() + (file.metadata_hashes ? file.metadata_hashes->size() : 0);
    size.add(2 * sizeof file + file.url.size() + 16 * file.file.size() + 192 * hashes);
    names_packages = names_packages || (!project.empty() && normalize_name(file.file).starts_with(project)) ||
                     parse_wheel_name(file.file) || parse_sdist_name(file.file);
    file.may_be_local = is_local;
    if (project.empty() || identify_file(file, project)) files.push_back(std::move(file));
  }
};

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

void read_json(const HttpResponse& page, Listing& listing) {
  const Tree document =
      parse_json(page.body, "files", [&](const Tree& entry) { listing.add(file_of(entry, page.url)); });
  expect_known_version(string_or_empty(document["meta"]["api-version"]));
  if (!document["files"].is(Tree::Kind::list)) malformed("it has no list of 'files'");
}

// Like installers, this takes the file's name from the address and not from the link's text.
IndexFile file_of(HtmlTag& link, const std::string& base) {
  const std::string href(trim(link.attributes["href"]));
  IndexFile file{.file = file_name_in(href),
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

// HTML may leave out its end tags, so their absence counts only where HTTP cannot tell that the page is whole.
void expect_whole(const HttpResponse& page) {
  if (!page.may_be_cut) return;
  const std::string body = lower(page.body);
  const bool is_opened = body.contains("<html") || body.contains("<body");
  const bool is_closed = is_opened ? body.contains("</html") || body.contains("</body") : trim(body).ends_with('>');
  if (!is_closed) malformed("it is cut short");
}

void read_html(const HttpResponse& page, Listing& listing) {
  expect_whole(page);
  // The first <base> counts, wherever it is.
  std::optional<std::string> base;
  for_each_start_tag(page.body, [&](HtmlTag& tag) {
    auto& attributes = tag.attributes;
    if (tag.name == "base" && !base && attributes.contains("href")) base = resolve_url(page.url, attributes["href"]);
    if (tag.name == "meta" && attributes["name"] == "pypi:repository-version")
      expect_known_version(attributes["content"]);
  });
  for_each_start_tag(page.body, [&](HtmlTag& tag) {
    if (tag.name != "a" || !tag.attributes.contains("href")) return;
    if (base) listing.size.add(base->size());  // for the time, as a link from the root drops most of it
    listing.add(file_of(tag, base ? *base : page.url));
  });
}

// A page about maintenance or signing in also has status 200 and no files, but does not mean that there are none.
bool is_empty_listing(const HttpResponse& page, const std::string& name) {
  const std::string body = normalize_name(page.body);
  if (body.contains("pypi:repository-version") || body.contains("links for " + name)) return true;
  bool is_in_tag = false;
  const bool shows_more = body.contains("<script") || body.contains("<img") || body.contains("refresh");
  return body.contains("<html") && !shows_more && std::ranges::all_of(body, [&](char c) {
           const bool was_in_tag = std::exchange(is_in_tag, c == '<' || (is_in_tag && c != '>'));
           return was_in_tag || is_in_tag || is_space(c);
         });
}

std::vector<IndexFile> files_of_page(const HttpResponse& page, const std::string& name) {
  page.expect_ok();
  Listing listing{name, is_file_url(page.url)};
  try {
    if (page.content_type.contains("json")) {
      read_json(page, listing);
    } else if (page.content_type.contains("html")) {
      read_html(page, listing);
      if (!listing.names_packages && !listing.is_local && !is_empty_listing(page, name)) {
        malformed("it does not list files of {}", name.empty() ? "any project" : name);
      }
    } else {
      malformed("its type is '{}'", page.content_type);
    }
  } catch (const Error& error) {
    refuse_document(page.url, name.empty() ? "a page of links" : "a project's page", error);
  }
  return std::move(listing.files);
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

std::vector<IndexFile> fetch_project(const HttpClient& http, const std::string& index, const std::string& name,
                                     std::string* refusal) {
  const HttpResponse page =
      http.get({.url = with_path_suffix(index, '/' + name + '/'), .accept = page_types, .may_be_local = true});
  if (page.is_missing()) return {};
  try {
    return files_of_page(page, name);
  } catch (const Error& error) {
    if (page.status != 403 || refusal == nullptr) throw;
    *refusal = error.what();
    return {};
  }
}

std::vector<IndexFile> fetch_links(const HttpClient& http, const std::string& url) {
  return files_of_page(http.get({.url = url, .accept = page_types, .may_be_local = true}), "");
}

std::optional<ReleaseDocument> fetch_release_document(const HttpClient& http, const std::string& index,
                                                      const std::string& name, const std::string& version) {
  if (base_name(index) != "simple" || is_file_url(index)) return std::nullopt;
  const HttpResponse answer =
      http.get({.url = text("{}/pypi/{}/{}/json", folder_name(index), name, percent_encode(version)),
                .accept = "application/json"});
  if (answer.status / 100 == 2) answer.expect_ok();
  // An index without the API may refuse the path in any way, or answer with its front page.
  if (!answer.is_ok() || (!answer.content_type.contains("json") && !trim(answer.body).starts_with('{'))) {
    return std::nullopt;
  }
  try {
    return document_of(parse_json(answer.body));
  } catch (const Error& error) {
    refuse_document(answer.url, "a release's description", error);
  }
}

std::optional<PublishedFile::MetadataFile> fetch_metadata_file(const HttpClient& http, const IndexFile& file) {
  if (!file.metadata_hashes) return std::nullopt;
  const HttpResponse answer =
      http.get({.url = with_path_suffix(file.url, ".metadata"), .accept = "*/*", .may_be_local = file.may_be_local});
  if (answer.is_missing()) return std::nullopt;
  answer.expect_ok();
  const Headers headers = parse_headers(answer.body, file.file + (file.wheel ? ".metadata" : "/PKG-INFO"));
  if (!headers.first("Name")) fail(ErrorKind::io, "{}: not a package's metadata", shown_url(answer.url));
  MultiHasher hasher(*file.metadata_hashes);
  hasher.update(answer.body);
  return PublishedFile::MetadataFile{needs_of(headers), hasher.finish()};
}

}  // namespace wheelgate
