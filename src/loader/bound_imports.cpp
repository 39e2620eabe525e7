#include <algorithm>

#include "base/effort.h"
#include "base/limits.h"
#include "loader/judge.h"
#include "loader/near_miss.h"
#include "loader/symbols.h"

namespace wheelgate {
namespace {

class BoundImports {
 public:
  explicit BoundImports(const LoadGraph& graph) : graph_(graph), objects_(graph.installation->objects()) {}

  std::vector<SymbolFault> check() && {
    for (int object = 0; object < std::ssize(objects_); ++object) {
      if (!is_loaded_by_package(graph_, object)) continue;
      const Loader loader = objects_[object].loader;
      if (loader == Loader::glibc) check_versions(object);
      if (loader == Loader::dyld || loader == Loader::windows) check_imports(object);
    }
    return std::move(faults_);
  }

 private:
  using Exports = std::unordered_map<std::string, const Symbol*>;

  void report(int object, const Symbol& symbol, std::string detail, std::string_view cause, int provider,
              bool is_at_load = true) {
    spend_on_bytes(sizeof(SymbolFault) + detail.size());
    const Purpose& purpose = graph_.walks[graph_.first_walk[object]].purpose;
    faults_.push_back({SymbolFault::Kind::unresolved, object, symbol,
                       first_of({purpose.mitigation, only_if(!is_at_load, Mitigation::delay_loaded)}),
                       std::move(detail), cause, objects_[provider].node->name});
  }

  // glibc refuses a file that needs a version which its library does not define, even for a weak symbol.
  void check_versions(int object) {
    const Binary& binary = *objects_[object].binary;
    std::map<std::pair<std::string_view, std::string_view>, std::pair<int, bool>> absent;
    if (binary.elf() == nullptr) return;
    for (const VersionNeed& need : binary.elf()->version_needs) {
      const Link* link = link_named(graph_, object, need.library);
      if (need.is_weak || link == nullptr || link->target < 0) continue;
      const std::vector<std::string>& defined = objects_[link->target].binary->elf()->version_definitions;
      if (defined.empty() || std::ranges::contains(defined, need.version)) continue;
      if (need.version != objects_[link->target].binary->soname)
        absent[{need.library, need.version}] = {link->target, false};
    }
    const auto lacks = [&](int provider, std::string_view version) {
      return text("needs version {}, which {} does not define", version, objects_[provider].path());
    };
    for (const Symbol& symbol : binary.imports) {
      const auto found = absent.find({symbol.library, symbol.version});
      if (found == absent.end()) continue;
      report(object, symbol, lacks(found->second.first, symbol.version), "version", found->second.first);
      found->second.second = true;
    }
    for (const auto& [need, state] : absent) {
      if (!state.second) report(object, {.name = need.second}, lacks(state.first, need.second), "version", state.first);
    }
  }

  void check_imports(int object) {
    const Binary& binary = *objects_[object].binary;
    std::map<std::string_view, size_t> libraries;
    for (size_t i = 0; i < binary.libraries.size(); ++i) libraries.try_emplace(binary.libraries[i].name, i);
    for (const Symbol& symbol : binary.imports) {
      const auto library = libraries.find(symbol.library);
      if (symbol.binding == Binding::weak || library == libraries.end()) continue;
      const int provider = graph_.links[object][library->second].target;
      std::set<int> seen;
      importer_ = object;
      lost_dll_.clear();
      if (provider < 0 || may_export(provider, std::string(symbol.name), seen)) continue;
      const std::optional<NearMiss> miss = near_misses_.find(symbol.name, *objects_[provider].binary);
      const std::string& path = objects_[provider].path();
      std::string detail = miss ? text("{} {}", path, miss->explanation) : text("is not exported by {}", path);
      if (!lost_dll_.empty()) detail = text("{} forwards it to {}, which will not be found", path, lost_dll_);
      const char* cause = !lost_dll_.empty() ? "forwarded"
                          : !miss            ? "not-exported"
                          : miss->is_abi_mix ? "cxx-abi"
                                             : "near-miss";
      report(object, symbol, std::move(detail), cause, provider,
             binary.libraries[library->second].kind != LibraryKind::delay);
    }
  }

  const Exports& exports_of(int object) {
    const auto [found, is_new] = exports_.try_emplace(object);
    if (!is_new) return found->second;
    const Binary& binary = *objects_[object].binary;
    for (const Symbol& symbol : binary.exports) {
      found->second.emplace(symbol.name, &symbol);
      if (binary.format() == BinaryFormat::pe) found->second.emplace(text("#{}", symbol.ordinal), &symbol);
    }
    return found->second;
  }

  // Windows opens the DLL of a forwarder when an import goes through it.
  bool forwarder_holds(int object, std::string_view forwarder, std::set<int>& seen, uint64_t depth) {
    const size_t dot = forwarder.rfind('.');
    if (dot == std::string_view::npos) return true;
    const Installation& installation = *graph_.installation;
    const Library library{forwarded_dll(forwarder)};
    const int entry = graph_.walks[graph_.first_walk[importer_]].objects.front();
    const Process process{.loaded = {{.object = entry, .origin = objects_[entry].node->parent}}};
    int target = installation.loaders.search(process, 0, library);
    const int copy = misplaced_copy(installation, objects_[object], library.name);
    if (target < 0 && copy >= 0 && graph_.is_loaded_by_python[copy]) target = copy;
    if (target >= 0) return target == object || may_export(target, std::string(forwarder.substr(dot + 1)), seen, depth);
    const Providers& providers = installation.providers;
    const bool may_come =
        copy < 0 ? !providers.unknown_dependencies().empty() || providers.declared_provider(library.name) != nullptr
                 : installation.hints.adds_unknown_folders;
    if (may_come || !installation.platform.model().format || provided_link(installation, library.name, Loader::windows))
      return true;
    lost_dll_ = library.name;
    return false;
  }

  // True also where the answer lies in a library that is not among the inputs.
  bool may_export(int object, const std::string& name, std::set<int>& seen, uint64_t depth = 0) {
    spend(10);
    if (!seen.insert(object).second) return false;
    spend(80 + name.size() / 8 + graph_.links[object].size());
    enforce(Limit::nesting, depth, "the length of a chain of re-exports");
    const Binary& binary = *objects_[object].binary;
    const Exports& exports = exports_of(object);
    if (const auto found = exports.find(name); found != exports.end()) {
      return binary.format() != BinaryFormat::pe || forwarder_holds(object, found->second->library, seen, depth + 1);
    }
    for (size_t i = 0; i < graph_.links[object].size(); ++i) {
      if (binary.libraries[i].kind != LibraryKind::reexport) continue;
      const int target = graph_.links[object][i].target;
      if (target < 0 || may_export(target, name, seen, depth + 1)) return true;
    }
    return false;
  }

  const LoadGraph& graph_;
  const std::vector<Object>& objects_;
  std::map<int, Exports> exports_;
  // Of the import in hand.
  int importer_ = -1;
  std::string lost_dll_;

  NearMissFinder near_misses_;
  std::vector<SymbolFault> faults_;
};

}  // namespace

std::string forwarded_dll(std::string_view forwarder) {
  const std::string_view dll = forwarder.substr(0, forwarder.rfind('.'));
  return text("{}{}", dll, lower(dll).ends_with(".dll") || lower(dll).ends_with(".exe") ? "" : ".dll");
}

const Link* link_named(const LoadGraph& graph, int object, std::string_view library) {
  const std::vector<Library>& libraries = graph.installation->objects()[object].binary->libraries;
  const auto found = std::ranges::find(libraries, library, &Library::name);
  spend(4 * (found - libraries.begin()));
  return found == libraries.end() ? nullptr : &graph.links[object][found - libraries.begin()];
}

bool is_loaded_by_package(const LoadGraph& graph, int object) {
  const int walk = graph.first_walk[object];
  return walk >= 0 && graph.installation->is_own(graph.walks[walk].objects.front());
}

std::vector<SymbolFault> check_bound_imports(const LoadGraph& graph) { return BoundImports(graph).check(); }

}  // namespace wheelgate
