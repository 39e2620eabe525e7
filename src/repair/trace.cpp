// The load graph says what becomes of each library that a file of the wheel names. What it leaves open is looked for on
// the build machine, in one model process for each entry point, since a search there depends on the way to it too.

#include "repair/trace.h"

#include "analysis/bundled.h"
#include "analysis/python_library.h"
#include "checks/platform/vc_runtime.h"
#include "loader/earned_tag.h"
#include "loader/judge.h"
#include "loader/matching.h"
#include "loader/symbols.h"
#include "repair/machine_search.h"

namespace wheelgate {
namespace {

using Kind = Need::Kind;

std::vector<Need> needs_of(const Binary& binary) {
  std::vector<Need> needs;
  needs.reserve(binary.libraries.size());
  for (const Library& library : binary.libraries) needs.push_back({library});
  std::set<std::string> forwarded;
  for (const Symbol& symbol : binary.exports) {
    if (binary.pe() != nullptr && !symbol.library.empty()) forwarded.insert(forwarded_dll(symbol.library));
  }
  // Windows follows a forwarder only once the export is used.
  for (const std::string& dll : forwarded) needs.push_back({{dll, LibraryKind::weak}, true});
  return needs;
}

void settle(Need& need, Kind kind, std::string note = "", int target = -1) {
  need.kind = kind;
  need.note = std::move(note);
  need.target = target;
}

class Tracer {
 public:
  Tracer(const Analysis& analysis, const RepairSettings& settings, const BuildMachine& machine)
      : analysis_(analysis),
        settings_(settings),
        graph_(load_graph(analysis)),
        installation_(*graph_.installation),
        search_(analysis, settings, machine) {
    for (const Object& object : installation_.objects())
      trace_.files.push_back({.binary = object.binary, .node = object.node, .name = object.node->name});
  }

  Trace run() && {
    for (const Walk& walk : graph_.walks) {
      const int entry = walk.objects.front();
      if (!installation_.is_own(entry) || is_exempt(analysis_, trace_.files[entry].member())) continue;
      if (walk.purpose.is_plain_library() && trace_.files[entry].is_traced) continue;
      trace_.entries.push_back(entry);
      load(entry);
    }
    // Only now is it known which files a program loads, and a program does not have Python's symbols by itself.
    for (TracedFile& file : trace_.files) {
      for (Need& need : file.needs) {
        if (need.kind == Kind::removed && file.is_in_program) need.kind = Kind::provided;
      }
    }
    return std::move(trace_);
  }

 private:
  struct Step {
    int file = -1;
    int parent = -1;
  };

  // A file that names no C library, in a wheel whose tag names none, goes by the other files.
  Loader loader_of(int entry) const {
    const Object& object = installation_.objects()[entry];
    if (object.loader != Loader::glibc || installation_.platform.libc != Libc::unstated ||
        named_libc(*object.binary) != Libc::unstated)
      return object.loader;
    const auto is_musl = [](const EarnedTag& earned) { return earned.by_symbols.starts_with("musl"); };
    return std::ranges::any_of(earned_linux_tags(analysis_), is_musl) ? Loader::musl : Loader::glibc;
  }

  void load(int entry) {
    loader_ = loader_of(entry);
    steps_ = {{entry}};
    loaded_.clear();
    std::set<int> seen{entry};
    for (int step = 0; step < std::ssize(steps_); ++step) {
      TracedFile& file = trace_.files[steps_[step].file];
      if (!std::exchange(file.is_traced, true)) file.needs = needs_of(*file.binary);
      file.is_in_program |= installation_.objects()[entry].is_program();
      for (size_t index = 0; index < file.needs.size(); ++index) {
        Need& need = file.needs[index];
        if (need.kind == Kind::missing) resolve(step, index, need);
        if (need.kind == Kind::bundled) remember(need);
        const bool is_in_wheel = need.kind == Kind::bundled || (need.target >= 0 && installation_.is_own(need.target));
        if (is_in_wheel && seen.insert(need.target).second) steps_.push_back({need.target, step});
      }
    }
  }

  // A process loads only one library of each name.
  void remember(const Need& need) {
    const std::string& soname = trace_.files[need.target].binary->soname;
    if (!need.library.name.starts_with("@loader_path")) loaded_.emplace(key_of(need.library.name), need.target);
    if (loader_ == Loader::glibc && !soname.empty()) loaded_.emplace(soname, need.target);
  }

  std::string key_of(const std::string& name) const { return loader_ == Loader::windows ? lower(name) : name; }

  void resolve(int step, size_t index, Need& need) {
    const int file = steps_[step].file;
    const bool has_link = file < std::ssize(graph_.links) && index < graph_.links[file].size();
    const Link link = has_link ? graph_.links[file][index] : Link();
    if (link.target >= 0) {
      const bool is_searched = installation_.objects()[file].targets[index] >= 0;
      return use_installed(need, link.target, !link.fault && (is_searched || installation_.is_own(link.target)));
    }
    if (link.unread != nullptr || (loader_ == Loader::dyld && link.resolution == Resolution::system))
      return settle(need, Kind::provided);
    if (is_provided(step, need) || is_installed_elsewhere(file, need)) return;

    const std::string& name = need.library.name;
    const Dependencies::value_type* provider = installation_.providers.declared_provider(name);
    const auto leave_to_provider = [&] {
      settle(need, Kind::left_out, text("{} has it; to check that, pass that wheel with --with", provider->first));
    };
    if (provider != nullptr && !provider->second.is_extra) return leave_to_provider();
    if (is_listed(settings_.excluded, name, trace_.files[file].binary->format()))
      return settle(need, Kind::trusted, "--exclude names it");
    if (const auto known = loaded_.find(key_of(name)); known != loaded_.end())
      return settle(need, Kind::bundled, "", known->second);
    search(step, need);
    if (need.kind == Kind::missing && provider != nullptr) leave_to_provider();
  }

  void use_installed(Need& need, int object, bool is_found) const {
    const Package& owner = *trace_.files[object].node->package;
    if (!has_install_location(owner)) return settle(need, Kind::left_out, text("{} stands for it", owner.file));
    settle(need, is_found ? Kind::found : Kind::misplaced, "", object);
  }

  bool is_provided(int step, Need& need) const {
    const std::string& name = need.library.name;
    const Binary& binary = *trace_.files[steps_[step].file].binary;
    const std::optional<Link> link = provided_link(installation_, name, loader_);
    if (python_library(name)) {
      const bool can_go = installation_.platform.os == Os::gnu_linux &&
                          !std::ranges::contains(binary.elf()->version_needs, name, &VersionNeed::library);
      settle(need, can_go ? Kind::removed : Kind::provided);
    } else if (link && link->resolution != Resolution::system) {
      settle(
          need, Kind::left_out,
          link->resolution == Resolution::driver ? "it belongs to a driver" : "the rule file says that users have it");
    } else if (link ? !needs_redistributable(analysis_, need.library) : leads_into_macos(step, name)) {
      settle(need, Kind::provided);
    }
    return need.kind != Kind::missing;
  }

  bool leads_into_macos(int step, std::string_view name) const {
    const std::optional<std::string_view> file = after_token(name, "@rpath");
    return file && std::ranges::any_of(chain_of(step), [&](const Requester& owner) {
             return std::ranges::any_of(owner.binary->search_paths, [&](const SearchPath& entry) {
               return installation_.providers.is_in_system_folder(entry.path, *file);
             });
           });
  }

  bool is_installed_elsewhere(int file, Need& need) const {
    const TracedFile& requester = trace_.files[file];
    const int copy = misplaced_copy(installation_, {.binary = requester.binary}, need.library.name);
    if (copy < 0 || copy == file) return false;
    const Node& node = *trace_.files[copy].node;
    if (is_exempt(analysis_.of(*node.package), *node.member)) return false;
    use_installed(need, copy, need.is_forwarded && requester.node != nullptr && requester.node->parent == node.parent);
    return true;
  }

  std::vector<Requester> chain_of(int step) const {
    std::vector<Requester> chain;
    for (; step >= 0; step = steps_[step].parent)
      chain.push_back({trace_.files[steps_[step].file].binary, trace_.files[steps_[step].file].origin});
    return chain;
  }

  void search(int step, Need& need) {
    SearchResult result = search_.find(need.library.name, chain_of(step), loader_);
    if (result.file == nullptr) return settle(need, Kind::missing, join(result.searched, ", "));
    const auto [number, is_new] = numbers_.emplace(result.slice, static_cast<int>(trace_.files.size()));
    if (is_new) {
      trace_.files.push_back({.binary = result.slice,
                              .source = result.file,
                              .origin = std::move(result.origin),
                              .name = std::string(base_name(need.library.name))});
    }
    settle(need, Kind::bundled, "", number->second);
  }

  const Analysis& analysis_;
  const RepairSettings& settings_;
  const LoadGraph& graph_;
  const Installation& installation_;
  MachineSearch search_;
  Trace trace_;
  std::map<const Binary*, int> numbers_;
  // The current process.
  Loader loader_ = Loader::glibc;
  std::vector<Step> steps_;
  std::map<std::string, int> loaded_;
};

}  // namespace

Trace trace_libraries(const Analysis& analysis, const RepairSettings& settings, const BuildMachine& machine) {
  return Tracer(analysis, settings, machine).run();
}

// delocate takes any part of a path, and delvewheel ignores case.
bool is_listed(std::span<const std::string> globs, std::string_view name, BinaryFormat format) {
  const auto folded = [&](std::string_view word) {
    return format == BinaryFormat::pe ? lower(word) : std::string(word);
  };
  return std::ranges::any_of(globs, [&](const std::string& glob) {
    const Pattern pattern(folded(glob));
    return pattern.matches(folded(name)) || pattern.matches(folded(base_name(name))) ||
           (format == BinaryFormat::macho && name.contains(glob));
  });
}

}  // namespace wheelgate
