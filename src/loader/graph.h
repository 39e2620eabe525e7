#pragma once

// A package as installed, with every library that each of its binaries names traced to where it comes from.

#include "loader/providers.h"
#include "loader/purposes.h"
#include "model/value.h"

namespace wheelgate {

enum class Resolution { package, alongside, dependency, system, driver, missing };

std::string_view to_string(Resolution resolution);

// What is wrong with one library that a binary names.
struct LinkFault {
  std::optional<Mitigation> mitigation;
  int blamed = -1;  // the last object of the audited package on the way there
  std::string detail;
  std::vector<Attribute> attributes;  // `cause`, and what a fix needs to name
  std::vector<std::string> notes;
};

struct Link {
  Resolution resolution = Resolution::missing;
  int target = -1;       // the object, where it is among the inputs
  std::string provider;  // the package, where it is another one
  // A dependency that is not among the inputs may provide it; nothing says that one does.
  bool is_unjudged = false;
  std::shared_ptr<const LinkFault> fault;
  const Node* unread = nullptr;  // a file that may be the library, and that could not be read
};

// One fresh process, and the binary that it starts from.
struct Walk {
  Purpose purpose;
  std::vector<int> objects;  // the entry first
};

// All that the graph is built on. The parts point into each other, so it never moves.
struct Installation {
  explicit Installation(const Analysis& analysed);

  const Analysis& analysis;
  const Package& audited;
  Platform platform;                     // the oldest that it claims; Os::other if it claims none
  std::vector<const Package*> packages;  // the audited one first
  Dependencies dependencies;
  Layout layout;
  PythonHints hints;
  Loaders loaders;
  std::vector<Purpose> purposes;  // by object
  Providers providers;

  // By package among the inputs: the audited one's requirement that rules out its version, if one does.
  std::map<const Package*, std::string> refusals;

  const std::vector<Object>& objects() const { return loaders.objects(); }
  bool is_own(int object) const { return objects()[object].node->package == &audited; }
  // Null for a package that nothing requires.
  const Dependency* dependency_for(const Package& package) const;
  // Whether installing the audited package, perhaps with an extra, is known to bring that one.
  bool comes_along(const Package& package) const;
};

struct LoadGraph {
  std::unique_ptr<Installation> installation;
  std::vector<std::vector<Link>> links;  // by object, then as in Binary::libraries; empty for one never loaded
  std::vector<Walk> walks;
  std::vector<int> first_walk;  // by object: the one that matters most of those that load it, or -1
  // By object: whether importing the package or its dependencies loads it.
  std::vector<bool> is_loaded_by_python;
};

const LoadGraph& load_graph(const Analysis& analysis);

// Calls `visit` with each object that the package's binaries lead to, and each of its libraries and links.
void each_link(const LoadGraph& graph, const std::function<void(int, const Library&, const Link&)>& visit);

}  // namespace wheelgate
