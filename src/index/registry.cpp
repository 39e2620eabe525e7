#include "index/registry.h"

#include <algorithm>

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
      return {.name = spec.name, .admits = [spec](const IndexFile& file) {
                return spec.admits(file.conda->version) && spec.admits_build(file.conda->build);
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
  for (const std::string& given : settings.urls) {
    const std::string url = http_.adopt(std::string(trim(given)));
    if (!std::ranges::contains(urls_, url)) urls_.push_back(url);
  }
}

void Registry::load_channels() {
  if (kind_ != RegistryKind::conda || !repodata_.empty()) return;
  const ThreadPool pool(http_.connections());
  decltype(repodata_) loaded;
  for (const std::string& url : urls_) {
    // As for conda, CHANNEL/SUBDIR stands for that subdir and noarch.
    const bool has_subdir = std::ranges::contains(conda_subdirs(), base_name(url));
    const std::string channel(has_subdir ? folder_name(url) : url);
    auto& found = loaded.emplace_back(conda_subdirs().size());
    parallel_for(found.size(), [&](size_t i) {
      const std::string_view subdir = conda_subdirs()[i];
      if (!has_subdir || subdir == base_name(url) || subdir == "noarch")
        found[i] = Repodata::fetch(http_, channel, subdir);
    });
    std::erase(found, nullptr);
    if (found.empty()) fail(ErrorKind::io, "{}: not a conda channel: no subdir has a repodata.json", shown_url(url));
  }
  repodata_ = std::move(loaded);
}

std::vector<IndexFile> Registry::files_of(size_t source, const std::string& name) const {
  std::vector<IndexFile> files;
  if (kind_ == RegistryKind::python) {
    files = fetch_project(http_, urls_[source], name);
  } else {
    for (const auto& repodata : repodata_[source]) files.append_range(repodata->files_of(name));
  }
  sort_newest_first(files);
  return files;
}

IndexRelease Registry::find_release(const std::string& source) {
  const Wanted wanted = parse_wanted(kind_, source);
  load_channels();
  for (size_t i = 0; i < urls_.size(); ++i) {
    const std::vector<IndexFile> files = files_of(i, wanted.name);
    const IndexFile* chosen = choose(files, wanted);
    if (chosen == nullptr) continue;
    IndexRelease release = gather(files, *chosen, wanted);
    if (kind_ == RegistryKind::python) add_document(release, urls_[i]);
    for (const auto& channel : repodata_) {
      for (const auto& repodata : channel) release.catalog.subdirs.insert(repodata->subdir());
    }
    return release;
  }
  return {};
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
  const std::string where = shown_url(urls_.front()) + (urls_.size() > 1 ? " or the others" : "");
  load_channels();
  const std::vector<IndexFile> files = files_of(0, wanted.name);
  if (files.empty()) return text("{} is not on {}", wanted.name, where);
  return text("{} is not on {}; the newest is {}{}", source, where, release_version(files.front()),
              files.front().yanked ? ", which is yanked" : "");
}

Package Registry::read(PublishedFile& file, bool is_deep, const ScanPlan& plan, ScanOptions options) const {
  const IndexFile& listed = file.listed;
  file.metadata_file = fetch_metadata_file(http_, listed);
  file.lacks_metadata_file = listed.metadata_hashes && !file.metadata_file;
  Package package;
  if (is_deep) {
    Download whole = download(http_, request_for(listed), listed.hashes);
    whole.response.expect_ok();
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

Needs Registry::fetch_needs(const IndexFile& wheel) const {
  if (const auto served = fetch_metadata_file(http_, wheel)) return served->needs;
  try {
    if (const auto needs = needs_of(read_shallow(RemoteSource(http_, wheel), wheel, {}, {}))) return *needs;
    malformed("it has no readable METADATA");
  } catch (const Error& error) {
    fail(ErrorKind::io, "{}: {}", wheel.file, error.what());
  }
}

void Registry::supply(const Wants& wants, Catalog& catalog) {
  enforce(Limit::dependencies,
          catalog.projects.size() + wants.projects.size() + catalog.needs.size() + wants.files.size(),
          "the number of projects and wheels that the requirements lead to");
  load_channels();
  std::vector<std::function<void()>> tasks;
  tasks.reserve(wants.projects.size() + wants.files.size());
  for (const std::string& name : wants.projects) {
    tasks.emplace_back([this, &name, &files = catalog.projects[name]] {
      for (size_t i = 0; i < urls_.size(); ++i) files.append_range(files_of(i, name));
      if (urls_.size() > 1) sort_newest_first(files);
    });
  }
  for (const auto& [url, file] : wants.files) {
    tasks.emplace_back([this, file, &needs = catalog.needs[url]] { needs = fetch_needs(*file); });
  }
  const ThreadPool pool(http_.connections());
  parallel_for(tasks.size(), [&](size_t i) { tasks[i](); });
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
