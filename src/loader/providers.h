#pragma once

// Who supplies a library that is not at hand, by the tables libraries, system-libraries, windows-libraries and
// manylinux.

#include <functional>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <unordered_set>
#include <vector>

#include "base/pattern.h"
#include "base/tree.h"
#include "loader/process.h"
#include "loader/requirements.h"

namespace wheelgate {

using TableSource = std::function<const Tree&(std::string_view name)>;

// Names and globs, as a table lists them: in one string of words, a list of those, or a table of those.
class NameSet {
 public:
  NameSet() = default;
  explicit NameSet(const Tree& words) { add(words); }

  // `words` must outlive the set.
  void add(const Tree& words);
  bool contains(std::string_view name) const;

 private:
  std::unordered_set<std::string_view> names_;
  std::vector<Pattern> globs_;
};

class Providers {
 public:
  // `platform` is the oldest that the package claims.
  Providers(TableSource table, Platform platform, const Requisites& requisites, bool is_image);

  // Whether every system that the package claims has it, or every Python.
  bool is_system(std::string_view name, Loader loader) const;
  bool is_driver(std::string_view name) const { return holds(drivers_, name); }
  bool is_preloaded(std::string_view name) const { return holds(preloaded_, name); }
  // Whether it is not promised, but is the system's to supply, as a desktop's libraries are.
  bool is_customary(std::string_view name) const;

  // A requisite that is not at hand, and that the table lists the library for; else null.
  const Requisites::value_type* declared_provider(std::string_view name) const;
  // The packages that the table lists the library for.
  std::vector<std::string> known_providers(std::string_view name) const;
  // Whether the table says that one package exists to bring the other, so that requiring the first is enough.
  bool brings(const std::string& package, const std::string& other) const;
  // The requisites that are not at hand, and whose libraries the table does not list.
  const std::vector<std::string>& unknown_requisites() const { return unknown_; }

 private:
  static bool holds(const NameSet& set, std::string_view name);
  const NameSet& system_set(Loader loader) const;
  const std::set<std::string_view>& allowed_by(std::string_view libc, std::string_view version) const;

  TableSource table_;
  Platform platform_;
  bool is_image_;
  NameSet drivers_;
  NameSet preloaded_;
  NameSet python_;
  NameSet customary_;
  std::vector<std::pair<const Requisites::value_type*, NameSet>> declared_;
  std::vector<std::string> unknown_;
  mutable std::map<Loader, NameSet> system_sets_;
  mutable std::map<std::pair<std::string_view, std::string_view>, std::set<std::string_view>> allowed_;
  mutable std::vector<std::pair<std::string, NameSet>> catalogue_;
};

}  // namespace wheelgate
