#pragma once

#include <deque>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "index/channel.h"
#include "index/http.h"
#include "index/remote.h"
#include "index/settings.h"
#include "model/index.h"
#include "package/read.h"

namespace wheelgate {

enum class RegistryKind { python, conda };

struct RegistrySettings {
  RegistryKind kind = RegistryKind::python;
  std::vector<IndexSource> sources;  // in the order in which they are asked
  HttpOptions http;
};

// The Python indexes, or the conda channels, that an installer would use together.
class Registry {
 public:
  explicit Registry(const RegistrySettings& settings);

  // The newest release that `wanted` ("NAME", "NAME==VERSION") admits, from the first index or channel that has one.
  // Its files are empty if none does.
  IndexRelease find_release(const std::string& wanted);
  // Says that there is no such release, and what there is.
  std::string describe_absence(const std::string& wanted);
  // Has the next search ask the servers again.
  void forget() {
    for (Place& place : places_) place.is_loaded = false;
  }
  // Call this before a worker process starts, since two processes cannot share a connection.
  void disconnect() { http_.disconnect(); }

  // Fetches as much of a file as `is_deep` asks for, and notes in `file` what that showed. Threads may share this.
  Package read(PublishedFile& file, bool is_deep, const ScanPlan& plan, ScanOptions options) const;

  // All of a file, with the hashes that `stated` has. Threads may share this.
  Download fetch(const IndexFile& file, const Hashes& stated) const;
  // Returns an address of the user's without its credentials, which will go to that server alone.
  std::string adopt(const std::string& url) { return http_.adopt(url); }

  // Adds what is wanted to `catalog`.
  void supply(const Wants& wants, Catalog& catalog);

 private:
  // An index or a channel, with what is read of it once for all names.
  struct Place : IndexSource {
    std::vector<std::unique_ptr<Repodata>> repodata;
    std::vector<IndexFile> links;
    bool has_slash = false;  // the address ended in one, which matters to the relative links of a flat page
    bool is_loaded = false;
  };

  // The place with that address, which is added as `source` says if it is new.
  Place& place_for(IndexSource source);
  void load(Place& place) const;
  void load_searched();
  // Newest first.
  std::vector<IndexFile> files_of(const Place& place, const std::string& name, std::string* refusal = nullptr) const;
  // Gives `take` the files of each place that has the name, in order, until it returns true or a place is final.
  void search(const std::string& name, const std::function<bool(const Place&, std::vector<IndexFile>&)>& take) const;
  void add_document(IndexRelease& release, const std::string& index) const;
  Needs fetch_needs(const IndexFile& file) const;

  RegistryKind kind_;
  HttpClient http_;
  std::deque<Place> places_;
};

// "NAME==VERSION" for a wheel, an sdist or a conda package, by its file name. Empty for any other file.
std::string release_named_by(std::string_view file);

// The hashes of those of `paths` that belong to the release, by IndexFile::name.
std::map<std::string, Hashes> hash_copies(std::span<const std::string> paths, const IndexRelease& release);

}  // namespace wheelgate
