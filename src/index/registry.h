#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "index/channel.h"
#include "index/http.h"
#include "model/index.h"
#include "package/read.h"

namespace wheelgate {

enum class RegistryKind { python, conda };

struct RegistrySettings {
  RegistryKind kind = RegistryKind::python;
  std::vector<std::string> urls;  // at least one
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
  void forget() { repodata_.clear(); }
  // Call this before a worker process starts, since two processes cannot share a connection.
  void disconnect() { http_.disconnect(); }

  // Fetches as much of a file as `is_deep` asks for, and notes in `file` what that showed. Threads may share this.
  Package read(PublishedFile& file, bool is_deep, const ScanPlan& plan, ScanOptions options) const;

  // Adds what is wanted to `catalog`.
  void supply(const Wants& wants, Catalog& catalog);

 private:
  void load_channels();
  // Newest first.
  std::vector<IndexFile> files_of(size_t source, const std::string& name) const;
  void add_document(IndexRelease& release, const std::string& index) const;
  Needs fetch_needs(const IndexFile& wheel) const;

  RegistryKind kind_;
  HttpClient http_;
  std::vector<std::string> urls_;
  std::vector<std::vector<std::unique_ptr<Repodata>>> repodata_;  // for each of `urls_`
};

// The hashes of those of `paths` that belong to the release, by IndexFile::name.
std::map<std::string, Hashes> hash_copies(std::span<const std::string> paths, const IndexRelease& release);

}  // namespace wheelgate
