// Binds the imports that name no library, which are ELF's, WebAssembly's and Mach-O's flat ones. The loader takes the
// first definition among all that the process has loaded, so an import is looked for in three ever wider places:
//
//  1. What its own file links, directly or not. A definition there is always present, and nothing is reported.
//  2. Each process that loads the file. If every such process has a definition, the file is underlinked: it works for
//     as long as something else links that library.
//  3. The rest of the package. A definition there may come from a host program or through RTLD_GLOBAL, which no walk
//  shows.
//
// For example, libutil.so calls `deflate` and links nothing. If _a.so links libutil.so and libz.so, libutil.so is
// underlinked. If _b.so also links libutil.so, but not libz.so, importing _b fails, and the symbol is unresolved.
//
// A library that is not among the inputs may define anything, unless a table lists its symbols.

#include <algorithm>

#include "analysis/extensions.h"
#include "base/effort.h"
#include "loader/near_miss.h"
#include "loader/process_symbols.h"
#include "loader/symbols.h"

namespace wheelgate {
namespace {

struct Definition {
  int object = -1;
  const Symbol* symbol = nullptr;
};

// Some objects, and what they link that is not among the inputs.
struct Scope {
  std::vector<int> objects;
  std::vector<bool> holds;  // by object
  std::set<std::string_view> system_libraries;
  bool has_dependency = false;
  bool has_missing = false;
};

// An import that its own file's libraries do not define.
struct UndefinedSymbol {
  const Symbol* symbol = nullptr;
  std::string supplier = {};  // what has defined it in every process so far
  int failed_walk = -1;
};

class FlatImports {
 public:
  explicit FlatImports(const LoadGraph& graph)
      : graph_(graph), installation_(*graph.installation), objects_(installation_.objects()) {}

  std::vector<SymbolFault> check() && {
    std::map<int, std::vector<const Symbol*>> imports;
    for (int object = 0; object < std::ssize(objects_); ++object) {
      if (is_loaded_by_package(graph_, object)) imports[object] = imports_to_check(object);
    }
    index_definitions(imports);
    for (auto& [object, symbols] : imports) find_undefined(object, std::move(symbols));
    for (int walk = 0; walk < std::ssize(graph_.walks); ++walk) try_in_process(walk);
    for (const auto& [object, undefined_symbols] : undefined_symbols_) {
      const Scope scope = scope_from(object);
      for (const UndefinedSymbol& undefined : undefined_symbols) report(object, undefined, scope);
    }
    return std::move(faults_);
  }

 private:
  bool is_versioned(int object, const Symbol& symbol) const {
    const Loader loader = objects_[object].loader;
    return (loader == Loader::glibc || loader == Loader::bionic) && !symbol.version.empty();
  }

  // Whether the library that a version comes from is among the inputs, and has that version.
  bool can_bind_version(int object, const Symbol& symbol) const {
    const Link* link = link_named(graph_, object, symbol.library);
    if (link == nullptr || link->target < 0) return false;
    const Binary& provider = *objects_[link->target].binary;
    const std::vector<std::string>& defined = provider.elf()->version_definitions;
    return defined.empty() || provider.soname == symbol.version || std::ranges::contains(defined, symbol.version);
  }

  std::vector<const Symbol*> imports_to_check(int object) const {
    std::vector<const Symbol*> symbols;
    const Binary& binary = *objects_[object].binary;
    std::map<std::pair<std::string_view, std::string_view>, bool> bindable;
    for (const Symbol& symbol : binary.imports) {
      if (symbol.binding != Binding::strong) continue;
      if (binary.format() != BinaryFormat::elf && !symbol.library.empty()) continue;
      if (is_versioned(object, symbol)) {
        const auto [known, is_new] = bindable.try_emplace({symbol.library, symbol.version});
        if (is_new) known->second = can_bind_version(object, symbol);
        if (known->second) symbols.push_back(&symbol);
      } else if (installation_.is_own(object) && !find_in_process(graph_, object, symbol.name).is_defined) {
        symbols.push_back(&symbol);
      }
    }
    return symbols;
  }

  void index_definitions(const std::map<int, std::vector<const Symbol*>>& imports) {
    for (const auto& [object, symbols] : imports) {
      for (const Symbol* symbol : symbols) definitions_.try_emplace(symbol->name);
    }
    for (int object = 0; object < std::ssize(objects_) && !definitions_.empty(); ++object) {
      if (graph_.first_walk[object] < 0) continue;
      for (const Symbol& symbol : objects_[object].binary->exports) {
        const auto found = definitions_.find(symbol.name);
        if (found != definitions_.end()) found->second.push_back({object, &symbol});
      }
    }
  }

  bool satisfies(const Definition& definition, int importer, const Symbol& import) const {
    const Symbol& symbol = *definition.symbol;
    const Binary& provider = *objects_[definition.object].binary;
    if (provider.machine != objects_[importer].binary->machine) return false;
    if (is_versioned(importer, import)) return symbol.version == import.version || symbol.version.empty();
    if (!symbol.is_hidden_version) return true;
    // To a file from before there were versions, glibc gives the oldest one, even if it is hidden.
    const std::vector<std::string>& defined = provider.elf()->version_definitions;
    return objects_[importer].loader == Loader::glibc && !defined.empty() && symbol.version == defined.front();
  }

  const std::vector<Definition>& definitions_of(const Symbol& import) const {
    spend(30 + import.name.size() / 8);
    return definitions_.at(import.name);
  }

  // The first object that defines it and that `admits`, or -1.
  int definer(int importer, const Symbol& import, const auto& admits) const {
    for (const Definition& definition : definitions_of(import)) {
      spend(8);
      if (admits(definition.object) && satisfies(definition, importer, import)) return definition.object;
    }
    return -1;
  }

  int definer_in(const Scope& scope, int importer, const Symbol& import) const {
    return definer(importer, import, [&](int object) { return scope.holds[object]; });
  }

  // An object, and all that it links.
  Scope scope_from(int first, bool is_direct_only = false) const {
    Scope scope{{first}, std::vector<bool>(objects_.size())};
    spend(objects_.size() / 256);
    scope.holds[first] = true;
    for (size_t i = 0; i < (is_direct_only ? 1 : scope.objects.size()); ++i) {
      const int object = scope.objects[i];
      spend(10 + 5 * graph_.links[object].size());
      for (size_t need = 0; need < graph_.links[object].size(); ++need) {
        const Link& link = graph_.links[object][need];
        if (link.target >= 0) {
          if (!scope.holds[link.target]) scope.objects.push_back(link.target);
          scope.holds[link.target] = true;
        } else if (link.resolution == Resolution::system || link.resolution == Resolution::driver) {
          spend(20);
          scope.system_libraries.insert(objects_[object].binary->libraries[need].name);
        } else {
          (link.resolution == Resolution::missing ? scope.has_missing : scope.has_dependency) = true;
        }
      }
    }
    return scope;
  }

  // The symbols that the table lists for a system library; null if it does not know the library.
  const NameSet* symbols_of(std::string_view library) const {
    for (const auto& [name, symbols] : installation_.analysis.table<SystemLibrariesTable>().symbols) {
      if (name.matches(base_name(library))) return &symbols;
    }
    return nullptr;
  }

  // A system library of the scope that may define it; else empty. One that no table knows is taken to be in C.
  std::string_view system_definer(const Scope& scope, int importer, const Symbol& import) const {
    if (is_versioned(importer, import)) return {};
    const ProcessSymbol known = find_in_process(graph_, importer, import.name);
    if (scope.system_libraries.contains(known.library)) return known.library;
    if (!known.explanation.empty() || is_python_symbol(import.name)) return {};
    // With two-level names, the linker would have bound what the system libraries that it was given define.
    const Binary& binary = *objects_[importer].binary;
    const bool is_two_level = binary.format() == BinaryFormat::macho && !binary.macho()->is_flat_namespace;
    for (const std::string_view library : scope.system_libraries) {
      spend(50);
      if (is_two_level && library.contains("/libSystem.")) continue;
      const NameSet* symbols = symbols_of(library);
      if (symbols != nullptr
              ? symbols->contains(import.name)
              : !import.name.starts_with("_Z") &&
                    (!is_two_level ||
                     installation_.analysis.table<SystemLibrariesTable>().framework_symbols.contains(import.name)))
        return library;
    }
    return {};
  }

  // Why the C library or Python lacks a name that is theirs, and that no other library is likely to define.
  std::string explanation_for(int importer, const Symbol& import) const {
    return is_versioned(importer, import) ? "" : find_in_process(graph_, importer, import.name).explanation;
  }

  // The near miss that tells the most, with the name of its library.
  std::optional<NearMiss> near_miss(const Scope& scope, const Symbol& import) {
    std::optional<NearMiss> best;
    for (size_t i = 1; i < scope.objects.size() && !(best && best->is_abi_mix); ++i) {
      const Object& provider = objects_[scope.objects[i]];
      const std::optional<NearMiss> miss = near_misses_.find(import.name, *provider.binary);
      if (!miss || (best && !miss->is_abi_mix)) continue;
      best = {miss->is_abi_mix, text("{} {}", provider.path(), miss->explanation)};
    }
    return best;
  }

  void find_undefined(int object, std::vector<const Symbol*> symbols) {
    const Scope direct = scope_from(object, true);
    std::erase_if(symbols, [&](const Symbol* symbol) { return definer_in(direct, object, *symbol) >= 0; });

    if (symbols.empty()) return;
    const Scope scope = scope_from(object);
    for (const Symbol* symbol : symbols) {
      if (definer_in(scope, object, *symbol) >= 0 || !system_definer(scope, object, *symbol).empty()) continue;
      if (!is_versioned(object, *symbol) && (scope.has_missing || scope.has_dependency) &&
          explanation_for(object, *symbol).empty()) {
        const bool may_be_abi_mix = !scope.has_missing && symbol->name.starts_with("_Z") && symbol->name.contains('S');
        if (!may_be_abi_mix || !near_miss(scope, *symbol).value_or(NearMiss()).is_abi_mix) continue;
      }
      spend_on_bytes(sizeof(UndefinedSymbol) + sizeof(SymbolFault));
      undefined_symbols_[object].push_back({symbol});
    }
  }

  void try_in_process(int number) {
    const Walk& walk = graph_.walks[number];
    std::optional<Scope> scope;
    for (const int object : walk.objects) {
      const auto found = undefined_symbols_.find(object);
      if (found == undefined_symbols_.end()) continue;
      // A plug-in's process also holds its host, which no walk shows.
      if (number != graph_.first_walk[object] && walk.purpose.mitigation.has_value()) continue;
      if (!scope) scope = scope_from(walk.objects.front());
      spend(2 * found->second.size());
      for (UndefinedSymbol& undefined : found->second) {
        if (undefined.failed_walk >= 0) continue;
        const int supplier = definer_in(*scope, object, *undefined.symbol);
        if (supplier >= 0 && (objects_[supplier].is_program() || !undefined.supplier.empty())) continue;
        undefined.supplier =
            supplier >= 0 ? objects_[supplier].path() : std::string(system_definer(*scope, object, *undefined.symbol));
        const bool may_be_elsewhere = object != walk.objects.front() && (scope->has_dependency || scope->has_missing);
        if (undefined.supplier.empty() && !may_be_elsewhere) undefined.failed_walk = number;
      }
    }
  }

  void report_underlinked(int object, const Symbol& symbol, const std::string& supplier) {
    // A system's own libraries are not the business of whoever builds an image on it.
    if (!installation_.is_own(object) || (installation_.layout.is_image() && !graph_.is_loaded_by_python[object]))
      return;
    spend_on_bytes(supplier.size());
    faults_.push_back({SymbolFault::Kind::underlinked, object, symbol, Mitigation::loads_today,
                       text("is in {}, which the file does not link", supplier), "unlinked",
                       std::string(base_name(supplier))});
  }

  void report(int object, const UndefinedSymbol& undefined, const Scope& scope) {
    const Symbol& symbol = *undefined.symbol;
    if (undefined.failed_walk < 0) {
      if (!undefined.supplier.empty()) report_underlinked(object, symbol, undefined.supplier);
      return;
    }
    const Walk& walk = graph_.walks[undefined.failed_walk];
    const bool has_unseen_host =
        walk.purpose.is_plain_library() || (walk.purpose.is_opened && installation_.platform.is_conda);
    const bool may_be_global = installation_.hints.uses_rtld_global && walk.purpose.role != Role::program;
    // A plug-in takes its host's API from the program, or from the library that is the program's body, as libperl is.
    const bool is_plug_in = object == walk.objects.front() && walk.purpose.mitigation.has_value();
    const auto is_host = [&](int other) {
      const Role loader = graph_.walks[graph_.first_walk[other]].purpose.role;
      return objects_[other].is_program() || (is_plug_in && loader == Role::program);
    };
    if (walk.purpose.role == Role::library && definer(object, symbol, is_host) >= 0) return;
    if (may_be_global && definer(object, symbol, [&](int other) { return graph_.is_loaded_by_python[other]; }) >= 0)
      return;
    const int elsewhere = definer(object, symbol, [](int) { return true; });
    if (elsewhere >= 0 && (has_unseen_host || may_be_global || walk.purpose.mitigation.has_value())) {
      report_underlinked(object, symbol, objects_[elsewhere].path());
      return;
    }
    const std::optional<NearMiss> miss = elsewhere < 0 ? near_miss(scope, symbol) : std::nullopt;
    const std::string known = explanation_for(object, symbol);
    const bool is_certain =
        miss || !known.empty() || is_versioned(object, symbol) || (!has_unseen_host && !may_be_global);
    if (!is_certain && has_unseen_host && installation_.layout.is_image()) return;
    SymbolFault& fault =
        faults_.emplace_back(SymbolFault::Kind::unresolved, object, symbol,
                             first_of({walk.purpose.mitigation, only_if(!is_certain, Mitigation::unseen_provider)}));
    const auto explain = [&](std::string_view cause, std::string detail, std::string_view library = "") {
      spend_on_bytes(detail.size() + library.size());
      fault.cause = cause;
      fault.detail = std::move(detail);
      fault.library = library;
    };
    if (elsewhere >= 0) {
      explain("unlinked", text("is only in {}, which the file does not link", objects_[elsewhere].path()),
              objects_[elsewhere].node->name);
    } else if (is_versioned(object, symbol)) {
      explain("version", text("is not in version {} of {}", symbol.version, symbol.library), symbol.library);
    } else if (!known.empty()) {
      explain(is_python_symbol(symbol.name) ? "python" : "libc", known);
    } else if (miss) {
      explain(miss->is_abi_mix ? "cxx-abi" : "near-miss", miss->explanation);
    } else {
      explain("undefined", "is not defined by any library that the file links");
    }
  }

  const LoadGraph& graph_;
  const Installation& installation_;
  const std::vector<Object>& objects_;

  std::unordered_map<std::string_view, std::vector<Definition>> definitions_;  // of imported names only
  std::map<int, std::vector<UndefinedSymbol>> undefined_symbols_;

  NearMissFinder near_misses_;
  std::vector<SymbolFault> faults_;
};

}  // namespace

std::vector<SymbolFault> check_flat_imports(const LoadGraph& graph) { return FlatImports(graph).check(); }

}  // namespace wheelgate
