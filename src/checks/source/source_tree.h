#pragma once

// An sdist as its build sees it, and the parts of `incomplete-sdist`. Paths are relative to the sdist's top folder.

#include "checks/source/listing.h"
#include "knowledge/sources.h"

namespace wheelgate {

class SourceTree {
 public:
  SourceTree(const Context& analysed, Sink& sink);

  const Context& context;
  const SourcesTable& table;

  const Paths& paths() const { return paths_; }
  const Member* find(std::string_view path) const { return context.package.find(top_ + std::string(path)); }
  // Empty if the file is missing or its text was not kept.
  std::string_view text_of(std::string_view path) const;
  // Whether there is such a file or folder. What lies behind a link, or at an absolute path, is taken to be there.
  bool has(std::string_view path) const;
  // The files that match a glob as Python writes it.
  std::vector<std::string> matching(std::string_view glob) const;
  // The files and folders, anywhere, whose names up to the first dot are `stem`.
  std::span<const std::string_view> with_stem(std::string_view stem) const;
  // Whether the build may find the file in another folder, or generate it.
  bool may_supply(std::string_view path) const;

  // `value` is what the sdist lacks, and `line` the line of `file` that needs it.
  void report(std::string_view file, std::string_view value, std::string detail,
              std::optional<Mitigation> mitigation = {}, size_t line = 0) const;
  // The same for a mistake in `file` itself.
  void report_mistake(std::string_view file, std::string_view value, std::string detail, size_t line = 0) const;
  // Reports `path` if it is missing. `key` is the setting in `file` that names it.
  void require(std::string_view file, std::string_view key, std::string_view path,
               std::optional<Mitigation> mitigation = {}) const;

 private:
  void add(std::string_view file, Value value, const char* cause, size_t line) const;

  Sink& sink_;
  std::string top_;
  Paths paths_;
  std::map<std::string_view, std::vector<std::string_view>> stems_;
};

// Whether the sdist surely lacks a module of its own project.
bool lacks_module(const SourceTree& tree, std::string_view module);

void check_setup_script(const SourceTree& tree);

// Checks the sources that `file` gives an extension module, and what they include.
void check_extension(const SourceTree& tree, std::string_view file, std::span<const std::string> sources,
                     std::optional<Mitigation> mitigation);

}  // namespace wheelgate
