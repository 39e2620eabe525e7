#include <filesystem>

#include "base/files.h"
#include "base/hash.h"
#include "base/text.h"
#include "index/url.h"
#include "manifest/readers.h"
#include "model/try_parse.h"
#include "secrets/urls.h"
#include "syntax/toml.h"

namespace wheelgate {
namespace {

namespace fs = std::filesystem;

bool is_archive_name(std::string_view name) {
  return std::ranges::any_of(split_words(".whl .tar.gz .zip .tar.bz2 .tgz .tar.xz .tar"),
                             [&](std::string_view suffix) { return name.ends_with(suffix); });
}

bool is_repository(std::string_view url) {
  return std::ranges::any_of(split_words("git+ hg+ svn+ bzr+ git://"),
                             [&](std::string_view start) { return url.starts_with(start); });
}

// Whether a line starts with a path or a URL, and not with a project's name.
bool is_bare_reference(std::string_view line) {
  const std::string_view first = trim(line.substr(0, line.find_first_of(" ;[@<>=!~(")));
  return line.starts_with('.') || line.starts_with("~/") || first.contains('/') || first.contains('\\') ||
         first.starts_with("file:") || is_archive_name(first);
}

// A setting after the "#" of a URL, such as egg=NAME.
std::string fragment_value(std::string_view url, std::string_view key) {
  if (!url.contains('#')) return "";
  for (const std::string_view setting : split(url.substr(url.find('#') + 1), '&')) {
    if (setting.starts_with(key) && setting.substr(key.size()).starts_with('=')) {
      return percent_decode(setting.substr(key.size() + 1));
    }
  }
  return "";
}

// PLACE[extras] ; marker. In a URL, a semicolon counts only beside a space.
Requirement split_reference(std::string_view line) {
  const size_t end = line.contains("://") ? std::min(line.find("; "), line.find(" ;")) : line.find(';');
  std::string_view place = trim(line.substr(0, end));
  const size_t bracket = place.ends_with(']') ? place.rfind('[') : npos;
  Requirement requirement = parse_requirement(
      text("x{}{}", bracket == npos ? "" : place.substr(bracket), end == npos ? "" : line.substr(end)));
  requirement.name = normalize_name(fragment_value(place = place.substr(0, bracket), "egg"));
  requirement.url = place;
  return requirement;
}

IndexFile archive_at(const std::string& url, const std::string& written, std::string& name) {
  IndexFile file{.file = file_name_in(url), .url = url.substr(0, url.find('#')), .may_be_local = is_file_url(url)};
  for (const char* algorithm : {"sha256", "sha512", "sha384", "sha1", "md5"}) {
    if (const std::string digest = fragment_value(written, algorithm); !digest.empty())
      file.hashes[algorithm] = lower(digest);
  }
  const auto wheel = parse_wheel_name(file.file);
  const auto sdist = parse_sdist_name(file.file);
  if (name.empty()) name = normalize_name(wheel ? wheel->name : sdist ? sdist->name : "");
  if (!name.empty() && !identify_file(file, name) && file.file.ends_with(".whl")) {
    malformed("{} is not the name of a wheel of {}", file.file, name);
  }
  return file;
}

void read_toml(const std::string& path, ManifestBuilder& builder) {
  const std::string content = read_file(path);
  const bool is_json = trim(content).starts_with('{');
  const Tree document = is_json ? Tree() : parse_toml(content, path);
  if (document["lock-version"]) return read_pylock(path, document, builder);
  if (document["version"] && !document["project"]) return read_uv_lock(path, document, builder);
  if (document["project"] || document["dependency-groups"] || document["tool"] || document["build-system"]) {
    return read_pyproject(path, document, builder);
  }
  fail(ErrorKind::usage, "{}:1: not a pylock.toml, a uv.lock or a pyproject.toml; export it as requirements.txt", path);
}

// A local project may be asked for an extra by its name alone, on any line and by any other local project.
void read_asked_extras(ManifestBuilder& builder) {
  Manifest& manifest = builder.manifest;
  for (bool has_grown = !manifest.folders.empty(); std::exchange(has_grown, false);) {
    std::vector<Requirement> asked(manifest.requirements.begin(), manifest.requirements.end());
    for (const auto& [url, needs] : manifest.folders)
      asked.append_range(parse_valid(parse_requirement, needs.requirements));
    for (const Requirement& requirement : asked) {
      const auto folder =
          std::ranges::find(manifest.folders, requirement.name, [](const auto& entry) { return entry.second.name; });
      const auto is_read = [&](const std::string& extra) {
        return builder.folder_extras[folder->first].contains(extra);
      };
      if (folder == manifest.folders.end() || std::ranges::all_of(requirement.extras, is_read)) continue;
      read_project_folder(folder->first, requirement.extras, builder);
      has_grown = true;
    }
  }
}

}  // namespace

void at_origin(const std::string& origin, const std::function<void()>& work) {
  try {
    work();
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::malformed && error.kind() != ErrorKind::io) throw;
    fail(ErrorKind::usage, "{}: {}", origin, error.what());
  }
}

std::pair<std::string, std::string> parse_hash(std::string_view written) {
  const size_t mark = written.find_first_of(":=");
  const std::string algorithm = lower(written.substr(0, mark));
  const std::string digest = mark == npos ? "" : lower(written.substr(mark + 1));
  if (digest.empty() || !is_known_hash(algorithm) || !std::ranges::all_of(digest, is_hex)) {
    malformed("'{}' is not a hash such as sha256:HEX", written);
  }
  return {algorithm, digest};
}

std::string name_at(const Tree& node) {
  if (!is_valid_name(node.string())) reject(node, text("'{}' is not a project's name", node.string()));
  return normalize_name(node.string());
}

std::optional<Marker> both(std::optional<Marker> a, const std::optional<Marker>& b) {
  if (!a || !b) return a ? a : b;
  return Marker{.kind = Marker::Kind::all, .parts = {std::move(*a), *b}};
}

void expect_named(const std::vector<std::string>& wanted, const std::vector<std::string>& known, std::string_view what,
                  const std::string& path) {
  for (const std::string& name : wanted) {
    if (std::ranges::contains(known, name)) continue;
    fail(ErrorKind::usage, "{} has no {} '{}'{}", path, what, name,
         known.empty() ? "" : "; it has " + join(known, ", "));
  }
}

Requirement ManifestBuilder::take_requirement(std::string_view written, const std::optional<std::string>& folder,
                                              const std::string& origin) {
  written = trim(written);
  if (written.contains("://")) options.on_address(written);
  // Unlike PEP 508, pip needs no space between a URL and its marker.
  Requirement requirement =
      is_bare_reference(written)
          ? split_reference(written)
          : parse_requirement(written.contains('@') ? replace_all(written, "; ", " ; ") : std::string(written));
  if (requirement.marker) {
    for (const Marker* comparison : comparisons_of(*requirement.marker)) {
      if (!is_defined(*comparison)) malformed("the marker {} has no meaning", to_string(*comparison));
    }
  }
  if (!requirement.url.empty()) add_reference(requirement, std::exchange(requirement.url, ""), folder, origin);
  return requirement;
}

void ManifestBuilder::add_reference(Requirement& requirement, const std::string& place,
                                    const std::optional<std::string>& folder, const std::string& origin) {
  ProjectSource source{.marker = requirement.marker, .kind = SourceKind::archive, .origin = origin};
  const std::string url = is_repository(place)
                              ? place
                              : as_url(replace_all(place.substr(0, place.find('#')), "\\", "/"), folder.value_or(""));
  if (is_file_url(url) && !folder) malformed("a file on a server may not name one on this machine");
  if (is_missing_file(url)) malformed("there is no {}", path_of(url));
  if (is_repository(url)) {
    source.kind = SourceKind::repository;
    source.file.url = url;
  } else if (is_file_url(url) && fs::is_directory(path_of(url))) {
    source.kind = SourceKind::folder;
    source.file.url = as_url(join_path(path_of(url), fragment_value(place, "subdirectory")));
    const Needs& project = read_project_folder(source.file.url, requirement.extras, *this);
    source.file.version = parse_version(project.version).value_or(Version());
    if (requirement.name.empty()) requirement.name = project.name;
    if (requirement.name != project.name) malformed("the project there is {}, not {}", project.name, requirement.name);
  } else if (is_file_url(url) || is_http_url(url)) {
    source.file = archive_at(url, place, requirement.name);
  } else {
    malformed("{}: only http, https, file and version control addresses are followed", shown_url(url));
  }
  if (!is_valid_name(requirement.name)) malformed("{} does not name its project; write NAME @ URL", shown_url(url));
  source.name = requirement.name;
  manifest.sources.push_back(std::move(source));
}

Manifest read_manifest(const std::string& path, const ManifestOptions& options) {
  ManifestOptions normalised = options;
  for (auto* names : {&normalised.extras, &normalised.groups}) {
    std::ranges::transform(*names, names->begin(), normalize_name);
  }
  ManifestBuilder builder{normalised};
  const std::string name = lower(base_name(path));
  if (fs::is_directory(path)) {
    fail(ErrorKind::usage, "{} is a folder; name a requirements file, pylock.toml, uv.lock or pyproject.toml", path);
  }
  // Rye's requirements.lock is a requirements file.
  if (name.ends_with(".toml") || (name.ends_with(".lock") && !name.contains("requirements"))) {
    try {
      read_toml(path, builder);
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::malformed) throw;
      fail(ErrorKind::usage, "{}{}", std::string_view(error.what()).starts_with(path) ? "" : path + ": ", error.what());
    }
  } else if (options.extras.empty() && options.groups.empty()) {
    read_requirements_file(path, builder);
  } else {
    fail(ErrorKind::usage, "--extra and --group are for a lock file or a pyproject.toml, not for {}", path);
  }
  at_origin(path, [&] { read_asked_extras(builder); });
  const Manifest& manifest = builder.manifest;
  if (manifest.requirements.empty() && manifest.locked.empty()) fail(ErrorKind::usage, "{} requires nothing", path);
  return std::move(builder.manifest);
}

}  // namespace wheelgate
