#pragma once

// The files of some packages, where an installer puts them. Every path that a loader tries is looked up here and
// never on the host.

#include <deque>
#include <unordered_map>

#include "analysis/analysis.h"

namespace wheelgate {

// A file, link or folder.
struct Node {
  std::string name;
  const Node* parent = nullptr;
  const Package* package = nullptr;  // the first to put something here
  const Member* member = nullptr;    // null for a folder
  std::map<std::string, Node*, std::less<>> children;

  bool is_within(const Node* folder) const;
};

struct Lookup {
  enum class Fault { none, absent, outside, loop };
  Fault fault = Fault::none;
  const Node* node = nullptr;   // with every link followed
  const Node* entry = nullptr;  // what the last part of the path names, which may be a link to `node`
};

// Two members that are installed at one path.
struct Clash {
  const Node* kept = nullptr;
  const Package* package = nullptr;
  const Member* member = nullptr;
};

// An environment or an image.
bool is_installed(const Package& package);
// Whether installing it gives each file a known place beside other packages' files.
bool has_install_location(const Package& package);

class Layout {
 public:
  // The first package wins where paths clash. The packages must outlive the layout.
  Layout(const Analysis& analysis, std::span<const Package* const> packages, bool is_windows, bool ignores_case);
  Layout(const Layout&) = delete;
  Layout& operator=(const Layout&) = delete;

  // The installation prefix, or the root of an image.
  const Node* root() const { return &nodes_.front(); }
  // site-packages, or the root where there is none.
  const Node* site_folder() const { return site_node_ != nullptr ? site_node_ : root(); }
  bool is_image() const { return is_image_; }
  // `path` may be absolute, which leaves the layout unless it is in an image or starts with a conda prefix.
  Lookup find(const Node* folder, std::string_view path) const;
  // Files and links with that name, in any folder.
  std::span<const Node* const> named(std::string_view name) const;
  // Files and links, package by package.
  const std::vector<const Node*>& files() const { return files_; }
  const std::vector<Clash>& clashes() const { return clashes_; }

  // What names are compared by.
  std::string key(std::string_view name) const;
  // As reports spell it: "site-packages/demo/lib", "$PREFIX/lib", "/usr/lib".
  std::string show(const Node* node) const;

 private:
  void install(const Analysis& analysis, bool is_first);
  std::string installed_path(const Package& package, const Member& member) const;
  Node* make(std::string_view path);
  Lookup follow(const Node* folder, std::string_view path, int& links_left) const;
  bool strip_prefix(std::string_view& path) const;

  bool is_windows_;
  bool ignores_case_;
  bool is_image_ = false;
  bool is_prefix_ = false;
  std::string site_;
  const Node* site_node_ = nullptr;
  std::vector<std::string> prefixes_;  // absolute paths that stand for the root
  std::deque<Node> nodes_;
  uint64_t folder_count_ = 0;
  std::vector<const Node*> files_;
  std::vector<Clash> clashes_;
  std::unordered_map<std::string, std::vector<const Node*>> by_name_;
};

}  // namespace wheelgate
