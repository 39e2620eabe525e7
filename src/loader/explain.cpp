#include "loader/explain.h"

#include <algorithm>
#include <set>

#include "base/effort.h"

namespace wheelgate {
namespace {

// Real packages stay far below both. They shorten the explanation, and never the search.
constexpr size_t longest_chain = 16;
constexpr size_t most_places = 64;

std::string describe_chain(const Loaders& loaders, const Process& process, int loaded) {
  std::vector<std::string> chain;
  for (; loaded > 0 && chain.size() < longest_chain; loaded = process.loaded[loaded].parent) {
    chain.push_back(loaders.objects()[process.loaded[loaded].object].path());
  }
  if (loaded > 0) chain.emplace_back("...");
  chain.push_back(loaders.objects()[process.loaded[0].object].path());
  std::ranges::reverse(chain);
  return "loaded by way of: " + join(chain, " -> ");
}

// Why the place did not serve, unless it simply has no such file.
std::string obstacle(const Layout& layout, const Attempt& attempt, const Binary& requester) {
  using enum Lookup::Fault;
  const Lookup& folder = attempt.place->lookup;
  if (folder.fault == absent) return "no such folder";
  if (folder.fault == outside) return "outside the package";
  const Lookup file = folder.fault == loop ? folder : layout.find(folder.node, attempt.file);
  if (file.fault == loop) return "a loop of symbolic links";
  if (file.fault == outside) return "a link that leaves the package";
  if (file.fault == absent) return file.entry != nullptr ? "a link to nothing" : "";
  if (file.node->member == nullptr || file.node->member->binaries.empty()) return "the file there is no library";
  const std::vector<Binary>& slices = file.node->member->binaries;
  const auto slice = std::ranges::find(slices, requester.machine, &Binary::machine);
  if (slice == slices.end()) return text("the file there is for {}", slices.front().machine);
  if (slice->kind != BinaryKind::library) return "the file there is no library";
  return text("the file there is for {}", slice->apple_platform().empty() ? "another system" : slice->apple_platform());
}

std::string describe_attempt(const Layout& layout, const Attempt& attempt, const Binary& requester) {
  const Place& place = *attempt.place;
  std::string line = "searched: ";
  line += place.lookup.node != nullptr ? layout.show(place.lookup.node)
          : place.written.empty()      ? "the working folder"
                                       : place.written;
  line += text(" ({}", attempt.source);
  if (attempt.owner != nullptr) line += " of " + attempt.owner->node->name;
  const std::string reason = obstacle(layout, attempt, requester);
  return line + (reason.empty() ? ")" : "): " + reason);
}

// The nearest file on the way to `loaded` whose RUNPATH would have found the library, were it inherited.
const Object* uninherited_runpath(const Layout& layout, const Loaders& loaders, const Process& process, int loaded,
                                  const std::string& name) {
  for (size_t steps = 0; steps < longest_chain && (loaded = process.loaded[loaded].parent) >= 0; ++steps) {
    const Object& object = loaders.objects()[process.loaded[loaded].object];
    const auto holds = [&](const Place& place) {
      return place.lookup.node != nullptr && layout.find(place.lookup.node, name).node != nullptr;
    };
    if (object.has_runpath && std::ranges::any_of(*process.loaded[loaded].places, holds)) return &object;
  }
  return nullptr;
}

std::vector<std::string> lines_of_search(const Layout& layout, const Loaders& loaders, const Process& process,
                                         const Process::Miss& miss) {
  const Object& requester = loaders.objects()[process.loaded[miss.loaded].object];
  const Library& library = requester.binary->libraries[miss.need];
  const std::string& name = library.name;
  std::vector<std::string> lines;
  if (miss.loaded > 0) lines.push_back(describe_chain(loaders, process, miss.loaded));
  std::set<std::pair<const Node*, std::string>> seen;
  loaders.each_attempt(process, miss.loaded, library, [&](const Attempt& attempt) {
    const Node* folder = attempt.place->lookup.node;
    if (!seen.emplace(folder, folder != nullptr ? "" : attempt.place->written).second) return false;
    lines.push_back(seen.size() > most_places ? "searched: further places"
                                              : describe_attempt(layout, attempt, *requester.binary));
    return seen.size() > most_places;
  });
  if (!layout.is_image() && !name.contains('/') && requester.loader != Loader::dyld) {
    lines.emplace_back("searched: the system's standard libraries");
  }
  if (seen.empty() && requester.loader == Loader::dyld)
    lines.emplace_back("searched: nowhere, since the file has no LC_RPATH");
  if (requester.has_runpath && requester.loader == Loader::glibc && miss.loaded > 0) {
    lines.emplace_back("the file has a RUNPATH, so it does not inherit the RPATH of the files that load it");
  }
  if (requester.loader == Loader::bionic && !requester.binary->search_paths.empty() && seen.empty()) {
    lines.emplace_back(requester.has_runpath
                           ? "Android reads a RUNPATH only from API level 24 on"
                           : "Android ignores an RPATH: link with --enable-new-dtags to get a RUNPATH");
  }
  if (const PeDetails* pe = requester.binary->pe(); pe != nullptr && library.kind == LibraryKind::delay) {
    lines.emplace_back("Windows looks for a delay-loaded DLL beside the program and on PATH, and not in added folders");
  } else if (pe != nullptr && pe->dependent_load_flags != 0) {
    lines.push_back(text("the search is limited by /DEPENDENTLOADFLAG:{:#x}", pe->dependent_load_flags));
  }
  if (requester.loader != Loader::glibc) return lines;
  if (name.contains('/')) {
    lines.emplace_back("it is named by a path, so no search path applies");
  } else if (const Object* owner = uninherited_runpath(layout, loaders, process, miss.loaded, name)) {
    lines.push_back(text("the RUNPATH of {} leads to it, but {} does not inherit a RUNPATH", owner->node->name,
                         requester.node->name));
  }
  return lines;
}

}  // namespace

std::vector<std::string> describe_search(const Layout& layout, const Loaders& loaders, const Process& process,
                                         const Process::Miss& miss) {
  std::vector<std::string> lines = lines_of_search(layout, loaders, process, miss);
  // The search, its link and its finding each hold a copy.
  for (const std::string& line : lines) spend_on_bytes(3 * (sizeof(std::string) + line.size()));
  return lines;
}

}  // namespace wheelgate
