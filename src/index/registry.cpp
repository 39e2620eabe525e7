#include "index/registry.h"

#include <algorithm>
#include <filesystem>

#include "archive/stream.h"
#include "base/parallel.h"
#include "base/text.h"
#include "index/remote.h"
#include "index/simple.h"
#include "index/url.h"
#include "model/conda_version.h"
#include "model/match_spec.h"
#include "model/requirement.h"
#include "secrets/urls.h"

namespace wheelgate {
namespace {

// A tarball has no directory. One this small costs no more than a large wheel's directory does.
constexpr uint64_t small_tarball = 1 << 20;

// The operand that names a release.
struct Wanted {
  std::string name;
  std::vector<std::string> extras;
  bool is_pinned = false;
  std::function<bool(const IndexFile&)> admits;
};

Wanted parse_wanted(RegistryKind kind, const std::string& source) {
  try {
    if (kind == RegistryKind::conda) {
      const MatchSpec spec = parse_match_spec(source);
      return {.name = spec.name, .extras = spec.extras, .admits = [spec](const IndexFile& file) {
                return admits(spec, file);
              }};
    }
    const Requirement wanted = parse_requirement(source);
    if (wanted.marker || !wanted.url.empty()) malformed("it has a marker or an address");
    return {wanted.name, wanted.extras, wanted.specifiers.pin().has_value(),
            [wanted](const IndexFile& file) { return wanted.specifiers.contains(file.version); }};
  } catch (const Error&) {
    fail(ErrorKind::usage, "'{}' names no release: expected NAME or NAME==VERSION", shown_url(source));
  }
}

// Local versions, such as 2.2.0+cpu, are builds of one release.
std::string release_version(const IndexFile& file) {
  return file.conda ? file.conda->version : to_string(file.version.without_local());
}

bool is_same_release(const IndexFile& a, const IndexFile& b) {
  return a.conda ? a.conda->version == b.conda->version : a.version.without_local() == b.version.without_local();
}

void sort_newest_first(std::vector<IndexFile>& files) {
  std::map<std::string, std::optional<CondaVersion>> parsed;
  for (const IndexFile& file : files) {
    if (file.conda) parsed.emplace(file.conda->version, parse_conda_version(file.conda->version));
  }
  std::ranges::stable_sort(files, [&](const IndexFile& a, const IndexFile& b) {
    return a.conda ? parsed.at(a.conda->version) > parsed.at(b.conda->version) : a.version > b.version;
  });
}

// As installers choose: a pre-release only if there is nothing else, and what is yanked only for a pin.
const IndexFile* choose(std::span<const IndexFile> files, const Wanted& wanted) {
  const auto rank = [](const IndexFile& file) {
    return std::pair(file.yanked.has_value(), file.version.is_prerelease());
  };
  const IndexFile* best = nullptr;
  for (const IndexFile& file : files) {
    if ((file.yanked && !wanted.is_pinned) || !wanted.admits(file)) continue;
    if (best == nullptr || rank(file) < rank(*best)) best = &file;
  }
  return best;
}

IndexRelease gather(std::span<const IndexFile> files, const IndexFile& chosen, const Wanted& wanted) {
  IndexRelease release{.name = wanted.name, .version = release_version(chosen), .extras = wanted.extras};
  std::set<std::string> seen;
  for (const IndexFile& file : files) {
    if (!is_same_release(file, chosen) || !wanted.admits(file) || !seen.insert(file.name()).second) continue;
    if (file.yanked && !chosen.yanked) {
      release.yanked.push_back(file);
    } else {
      release.files.push_back({file});
    }
  }
  std::ranges::sort(release.files, {}, [](const PublishedFile& file) { return file.listed.name(); });
  return release;
}

// All that is known of a file without reading it.
Package unread_package(const IndexFile& file, uint64_t size) {
  Package package{.file = file.file, .format = PackageFormat::sdist, .depth = Depth::file_name, .size = size};
  if (file.conda) {
    package.format = PackageFormat::conda;
    package.name = parse_conda_file_name(file.file)->name;
    package.version = file.conda->version;
    package.platforms = {file.conda->subdir};
  } else {
    package.name = file.file.substr(0, file.file.rfind('-'));
    package.version = to_string(file.version);
  }
  return package;
}

Package read_shallow(const Source& source, const IndexFile& file, const ScanPlan& plan, ScanOptions options) {
  const bool is_zip = file.wheel || file.file.ends_with(".conda") || file.file.ends_with(".zip");
  if (!is_zip && source.size() > small_tarball) return unread_package(file, source.size());
  options.metadata_only = true;
  return read_package(source, file.file, plan, options);
}

Hashes hash_file(const std::string& path, const Hashes& stated) {
  const FileSource source(path);
  MultiHasher hasher(stated);
  Chunks chunks = chunks_of(range_reader(source, 0, source.size()));
  for (std::string_view chunk = chunks(); !chunk.empty(); chunk = chunks()) hasher.update(chunk);
  return hasher.finish();
}

// The IndexFile::name that a local file would have; empty if it is not of the release.
std::string published_name(const std::string& path, const IndexRelease& release) {
  IndexFile copy{.file = std::string(base_name(path))};
  const IndexFile& sample = release.files.front().listed;
  if (!sample.conda) return identify_file(copy, release.name) && is_same_release(copy, sample) ? copy.file : "";
  const auto name = parse_conda_file_name(copy.file);
  if (!name || name->name != release.name || name->version != release.version) return "";
  const Package package = read_package(path, {}, {.metadata_only = true});
  return package.platforms.empty() ? copy.file : package.platforms.front() + '/' + copy.file;
}

}  // namespace

Registry::Registry(const RegistrySettings& settings) : kind_(settings.kind), http_(settings.http) {
  for (const IndexSource& source : settings.sources) place_for(source).is_explicit &= source.is_explicit;
}

Registry::Place& Registry::place_for(IndexSource source) {
  const std::string given(trim(source.url));
  const bool is_folder = (!given.contains(':') || starts_with_drive(given)) && std::filesystem::exists(given);
  source.url = http_.adopt(is_folder ? as_url(given) : given);
  const auto known = std::ranges::find(places_, source.url, &Place::url);
  if (known != places_.end()) return *known;
  Place& place = places_.emplace_back(std::move(source));
  place.has_slash = given.ends_with('/');
  return place;
}

void Registry::load(Place& place) const {
  if (place.is_loaded) return;
  if (is_file_url(place.url) && !std::filesystem::exists(path_of(place.url))) {
    fail(ErrorKind::io, "{}: there is no such folder", path_of(place.url));
  }
  if (place.is_flat) place.links = fetch_links(http_, place.has_slash ? place.url + '/' : place.url);
  if (kind_ == RegistryKind::conda) {
    // As for conda, CHANNEL/SUBDIR stands for that subdir and noarch.
    const std::string& url = place.url;
    const bool has_subdir = std::ranges::contains(conda_subdirs(), base_name(url));
    const std::string channel(has_subdir ? folder_name(url) : url);
    auto& found = place.repodata = decltype(place.repodata)(conda_subdirs().size());
    const ThreadPool pool(http_.connections());
    parallel_for(found.size(), [&](size_t i) {
      const std::string_view subdir = conda_subdirs()[i];
      if (!has_subdir || subdir == base_name(url) || subdir == "noarch")
        found[i] = Repodata::fetch(http_, channel, subdir);
    });
    std::erase(found, nullptr);
    if (found.empty()) fail(ErrorKind::io, "{}: not a conda channel: no subdir has a repodata.json", shown_url(url));
  }
  place.is_loaded = true;
}

void Registry::load_searched() {
  for (Place& place : places_) {
    if (!place.is_explicit) load(place);
  }
}

std::vector<IndexFile> Registry::files_of(const Place& place, const std::string& name, std::string* refusal) const {
  std::vector<IndexFile> files;
  if (kind_ == RegistryKind::python && !place.is_flat) files = fetch_project(http_, place.url, name, refusal);
  for (const auto& repodata : place.repodata) files.append_range(repodata->files_of(name));
  for (const IndexFile& link : place.links) {
    if (!normalize_name(link.file).starts_with(name)) continue;
    if (IndexFile file = link; identify_file(file, name)) files.push_back(std::move(file));
  }
  sort_newest_first(files);
  return files;
}

// A refusal may mean that an index lacks the name, or that a password is wrong. So it is passed over only if another
// index has the name.
void Registry::search(const std::string& name,
                      const std::function<bool(const Place&, std::vector<IndexFile>&)>& take) const {
  std::string refusal;
  bool is_found = false;
  bool is_settled = false;
  bool is_asked = true;
  for (const Place& place : places_) {
    if (!place.shares_rank) is_asked = !is_settled;
    if (place.is_explicit || (!is_asked && !place.is_links)) continue;
    std::vector<IndexFile> files = files_of(place, name, &refusal);
    if (files.empty()) continue;
    if (take(place, files)) return;
    is_found = true;
    is_settled |= place.is_final;
  }
  if (!is_found && !refusal.empty()) fail(ErrorKind::io, "{}", refusal);
}

IndexRelease Registry::find_release(const std::string& source) {
  const Wanted wanted = parse_wanted(kind_, source);
  load_searched();
  IndexRelease release;
  search(wanted.name, [&](const Place& place, const std::vector<IndexFile>& files) {
    const IndexFile* chosen = place.is_links ? nullptr : choose(files, wanted);
    if (chosen == nullptr) return false;
    release = gather(files, *chosen, wanted);
    if (kind_ == RegistryKind::python) add_document(release, place.url);
    return true;
  });
  for (const Place& place : places_) {
    for (const auto& repodata : place.repodata) release.catalog.subdirs.insert(repodata->subdir());
  }
  return release;
}

void Registry::add_document(IndexRelease& release, const std::string& index) const {
  const Version& version = release.files.front().listed.version;
  // Each local version would have a document of its own.
  if (std::ranges::any_of(release.files, [&](const PublishedFile& file) { return file.listed.version != version; })) {
    return;
  }
  try {
    release.document = fetch_release_document(http_, index, release.name, to_string(version));
  } catch (const Error& error) {
    release.document_failure = error.what();
  }
}

std::string Registry::describe_absence(const std::string& source) {
  const Wanted wanted = parse_wanted(kind_, source);
  load_searched();
  std::string message = text("{} is not on {}{}", wanted.name, shown_url(places_.front().url),
                             places_.size() > 1 ? " or the others" : "");
  search(wanted.name, [&](const Place& place, const std::vector<IndexFile>& files) {
    if (place.is_links) return false;
    const char* others = places_.size() == 1 ? ""
                         : place.is_final    ? ", where installers stop looking"
                                             : " or the others";
    message = text("{} is not on {}{}; the newest is {}{}", source, shown_url(place.url), others,
                   release_version(files.front()), files.front().yanked ? ", which is yanked" : "");
    return true;
  });
  return message;
}

Download Registry::fetch(const IndexFile& file, const Hashes& stated) const {
  Download whole = download(http_, request_for(file), stated);
  whole.response.expect_ok();
  return whole;
}

Package Registry::read(PublishedFile& file, bool is_deep, const ScanPlan& plan, ScanOptions options) const {
  const IndexFile& listed = file.listed;
  file.metadata_file = fetch_metadata_file(http_, listed);
  file.lacks_metadata_file = listed.metadata_hashes && !file.metadata_file;
  Package package;
  if (is_deep) {
    Download whole = fetch(listed, listed.hashes);
    file.size = whole.bytes->size();
    file.hashes = std::move(whole.hashes);
    package = read_package(*whole.bytes, listed.file, plan, options);
  } else {
    const RemoteSource source(http_, listed);
    file.size = source.size();
    package = read_shallow(source, listed, plan, std::move(options));
  }
  file.needs = needs_of(package);
  return package;
}

Needs Registry::fetch_needs(const IndexFile& file) const {
  if (const auto served = fetch_metadata_file(http_, file)) return served->needs;
  try {
    const ScanOptions options{.metadata_only = true};
    const auto needs = needs_of(file.wheel ? read_package(RemoteSource(http_, file), file.file, {}, options)
                                           : read_package(*fetch(file, {}).bytes, file.file, {}, options));
    if (needs) return *needs;
    if (!file.wheel) return {.is_complete = false};
    malformed("it has no readable METADATA");
  } catch (const Error& error) {
    fail(ErrorKind::io, "{}: {}", file.file, error.what());
  }
}

void Registry::supply(const Wants& wants, Catalog& catalog) {
  enforce(Limit::dependencies,
          catalog.projects.size() + wants.projects.size() + catalog.needs.size() + wants.files.size(),
          "the number of projects and wheels that the requirements lead to");
  std::vector<std::function<void()>> tasks;
  tasks.reserve(wants.projects.size() + wants.files.size());
  for (const std::string& key : wants.projects) {
    std::vector<IndexFile>& files = catalog.projects[key];
    if (const size_t space = key.find(' '); space != std::string::npos) {
      Place& place = place_for({.url = key.substr(space + 1), .is_explicit = true});
      load(place);
      tasks.emplace_back([this, &place, name = key.substr(0, space), &files] { files = files_of(place, name); });
      continue;
    }
    load_searched();
    tasks.emplace_back([this, &key, &files] {
      search(key, [&](const Place& /*place*/, std::vector<IndexFile>& more) {
        std::ranges::move(more, std::back_inserter(files));
        return false;
      });
      if (places_.size() > 1) sort_newest_first(files);
    });
  }
  for (const auto& [url, file] : wants.files) {
    tasks.emplace_back([this, file, &needs = catalog.needs[url]] { needs = fetch_needs(*file); });
  }
  const ThreadPool pool(http_.connections());
  parallel_for(tasks.size(), [&](size_t i) { tasks[i](); });
}

std::string release_named_by(std::string_view file) {
  const auto named = [](std::string_view name, std::string_view written) {
    const std::optional<Version> version = parse_version(written);
    return version ? text("{}=={}", normalize_name(name), to_string(version->without_local())) : "";
  };
  if (const auto wheel = parse_wheel_name(file)) return named(wheel->name, wheel->version);
  if (const auto sdist = parse_sdist_name(file)) return named(sdist->name, sdist->version);
  const auto conda =
      file.ends_with(".conda") || file.ends_with(".tar.bz2") ? parse_conda_file_name(file) : std::nullopt;
  return conda ? text("{}=={}", conda->name, conda->version) : "";
}

std::map<std::string, Hashes> hash_copies(std::span<const std::string> paths, const IndexRelease& release) {
  std::map<std::string, Hashes> copies;
  for (const std::string& path : paths) {
    const std::string name = published_name(path, release);
    if (name.empty()) continue;
    const auto published = std::ranges::find(release.files, name, [](const auto& file) { return file.listed.name(); });
    copies[name] = hash_file(path, published != release.files.end() ? published->listed.hashes : Hashes());
  }
  return copies;
}

}  // namespace wheelgate
