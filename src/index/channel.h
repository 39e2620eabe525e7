#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "index/http.h"
#include "model/index.h"
#include "platform/host.h"

namespace wheelgate {

// The subdirs that conda clients use today. A channel need not say which it has.
std::span<const std::string_view> conda_subdirs();

struct CondaFileName {
  std::string_view name;
  std::string_view version;
};

// NAME-VERSION-BUILD, with or without a suffix.
std::optional<CondaFileName> parse_conda_file_name(std::string_view file);

// The packages of one subdir of a conda channel. Whatever goes wrong is an `io` or `limit` Error.
class Repodata {
 public:
  // Null if the channel has no such subdir.
  static std::unique_ptr<Repodata> fetch(const HttpClient& http, const std::string& channel, std::string_view subdir);

  const std::string& subdir() const { return subdir_; }
  std::vector<IndexFile> files_of(const std::string& name) const;

 private:
  struct Record {
    std::string_view key;
    std::string_view suffix;  // what the key lacks of the file's name
    std::string_view json;
  };

  void find_records();
  void read_info(const Tree& info);
  void add_records(std::string_view table, std::string_view suffix);
  IndexFile file_of(const Record& record) const;

  std::string subdir_;
  std::string url_;   // of the document
  std::string base_;  // of the packages
  std::optional<ScratchFile> document_;
  std::unordered_map<std::string, std::vector<Record>> records_;  // by name
  ParsedSize size_{"the memory that its records take"};
};

}  // namespace wheelgate
