#include "loader/judge.h"

#include <algorithm>
#include <ranges>

#include "analysis/test_data.h"
#include "base/effort.h"

namespace wheelgate {
namespace {

// auditwheel and delvewheel give a bundled library a name that no system has: "libgfortran-040039e1.so.5".
bool has_mangled_name(std::string_view name) {
  static const Pattern mangled(R"(re:-[0-9a-f]{8}([0-9a-f]{24})?\.(so|dll|[0-9]))");
  return mangled.matches(name);
}

// Whether the package's claim says which libraries its users' systems have.
bool promises_a_system(const Installation& installation) {
  const Platform& platform = installation.platform;
  if (installation.layout.is_image()) return true;
  if (installation.audited.format == PackageFormat::environment) return false;
  if (platform.os == Os::gnu_linux) return platform.is_conda || platform.libc != Libc::unstated;
  return platform.model().format.has_value();
}

// "python311.dll" in a wheel for cp312. A wheel for several Pythons may hold a file for each.
bool is_another_pythons_dll(const Package& package, std::string_view dll) {
  if (package.abis.size() != 1 || !package.abis.front().starts_with("cp3")) return false;
  if (!dll.starts_with("python3") || !dll.ends_with(".dll") || !is_digit(dll[7])) return false;
  const std::string_view abi = package.abis.front();
  return dll != text("python{}.dll", abi.substr(2, abi.find_first_of("dmu") - 2));
}

// Whether a word of the project's name, such as "qt6" of pyqt6-qt6, is in `subject`.
bool is_named_after(const Installation& installation, std::string_view subject, const std::string& project) {
  spend(100 + subject.size() * (1 + project.size() / 4) + project.size());
  const std::string haystack = lower(subject);
  return std::ranges::any_of(split(project, '-'), [&](std::string_view word) {
    if (word.starts_with("lib")) word.remove_prefix(3);
    // Two letters turn up by chance, so they must be all of a name: "z3" of z3-solver for libz3.so.
    if (word.size() == 2) return std::ranges::contains(split(haystack, '/'), word, library_stem);
    return word.size() >= 3 && haystack.contains(word) &&
           !installation.analysis.table<LibrariesTable>().common_words.contains(word);
  });
}

// Whether a dependency that nothing is known about may well hold the library.
bool has_possible_provider(const Installation& installation, const FailedSearch& search, std::string_view name) {
  const bool is_known_elsewhere = !installation.providers.known_providers(name).empty();
  for (const std::string& project : installation.providers.unknown_dependencies()) {
    spend(50);
    const Dependency& dependency = installation.dependencies.at(project);
    if (installation.platform.is_conda) {
      if (!search.open_places.empty() && (dependency.is_direct || !installation.is_own(search.requester))) return true;
      continue;
    }
    const auto leads_there = [&](const std::string& place) { return is_named_after(installation, place, project); };
    if (!is_known_elsewhere && (is_named_after(installation, base_name(name), project) ||
                                std::ranges::any_of(search.open_places, leads_there))) {
      return true;
    }
  }
  return false;
}

// Whether the file also needs a library that only an extra seems to bring, and so is not for every user.
bool belongs_to_an_extra(const Installation& installation, const Object& requester) {
  for (size_t need = 0; need < requester.needs.size(); ++need) {
    spend(5);
    const std::string& name = requester.binary->libraries[need].name;
    if (requester.targets[need] >= 0 || provided_link(installation, name, requester.loader)) continue;
    if (!installation.providers.known_providers(name).empty()) continue;
    const auto brings_it = [&](const std::string& project) {
      spend(50);
      return installation.dependencies.at(project).is_extra && is_named_after(installation, base_name(name), project);
    };
    if (std::ranges::any_of(installation.providers.unknown_dependencies(), brings_it)) return true;
  }
  return false;
}

// A file or link of that name which may be the library, though it cannot be read here: a damaged file, a link
// into a conda dependency, or a link from an environment to its base.
const Node* unreadable_copy(const Installation& installation, std::string_view name) {
  const bool is_environment = installation.audited.format == PackageFormat::environment;
  const bool lacks_packages = installation.platform.is_conda && !installation.providers.unknown_dependencies().empty();
  for (const Node* entry : installation.layout.named(base_name(name))) {
    const Lookup file = installation.layout.find(entry->parent, entry->name);
    if (file.node != nullptr && file.node->member != nullptr && file.node->member->problem &&
        installation.comes_along(*file.node->package) &&
        !is_test_data(installation.analysis.of(*file.node->package), *file.node->member))
      return file.node;
    if (file.fault == Lookup::Fault::outside && is_environment) return entry;
    if (file.fault == Lookup::Fault::absent && lacks_packages) return entry;
  }
  return nullptr;
}

// Whether it may have a hook that opens a delay-loaded DLL by its path. The usual helper only calls LoadLibraryExA.
bool may_load_by_itself(const Binary& binary) {
  constexpr std::array calls{"LoadLibraryExW", "LoadLibraryW", "SetDllDirectoryW", "SetDllDirectoryA",
                             "SetDefaultDllDirectories"};
  spend(binary.imports.size());
  return std::ranges::any_of(binary.imports,
                             [&](const Symbol& symbol) { return std::ranges::contains(calls, symbol.name); });
}

// Why a library is not found. The attributes are those of the fact `unresolved-library`.
struct LinkCause {
  std::string detail;
  std::vector<Attribute> attributes;
};

LinkCause provider_cause(std::string_view cause, const std::string& provider, std::string_view clause) {
  return {text("is in {}, {}", provider, clause), {{"cause", std::string(cause)}, {"provider", provider}}};
}

LinkCause undeclared_provider(const std::string& provider) {
  return provider_cause("undeclared", provider, "which is missing from your dependencies");
}

LinkCause lacking_provider(const std::string& provider) {
  return {text("is not in the version of {} that was checked with the package", provider),
          {{"cause", "other-version"}, {"provider", provider}}};
}

LinkCause absence(std::string detail) { return {std::move(detail), {{"cause", "absent"}}}; }

LinkCause optional_provider(const std::string& provider) {
  return provider_cause("extra", provider, "which is installed only with an extra");
}

std::shared_ptr<const LinkFault> fault(std::optional<Mitigation> mitigation, int blamed, LinkCause cause,
                                       std::vector<std::string> notes = {}) {
  spend_on_bytes(sizeof(LinkFault) + 3 * cause.detail.size());
  return std::make_shared<const LinkFault>(mitigation, blamed, std::move(cause.detail), std::move(cause.attributes),
                                           std::move(notes));
}

Link with_fault(Link link, FailedSearch search, LinkCause cause, std::optional<Mitigation> mitigation) {
  link.fault = fault(mitigation, search.blamed, std::move(cause), std::move(search.notes));
  return link;
}

// The way from one folder to another, such as "/../demo.libs". Empty if they are the same.
std::string way_between(const Node* from, const Node* to) {
  std::vector<const Node*> down;
  for (; to != nullptr; to = to->parent) down.push_back(to);
  std::string way;
  for (; !std::ranges::contains(down, from); from = from->parent) {
    spend(down.size());
    way += "/..";
  }
  down.erase(std::ranges::find(down, from), down.end());
  for (const Node* folder : std::views::reverse(down)) way.append("/").append(folder->name);
  return way;
}

// How the requester could be led to the copy: by a search path, by a folder for DLLs, or only by another name.
std::vector<Attribute> route_to(const Installation& installation, const FailedSearch& search, const Object& copy) {
  const Object& requester = installation.objects()[search.requester];
  const std::string& name = requester.binary->libraries[search.need].name;
  const Layout& layout = installation.layout;
  // The name that the loader asks for may be that of a link to the copy.
  const std::span<const Node* const> entries = layout.named(base_name(name));
  const auto entry = std::ranges::find_if(
      entries, [&](const Node* one) { return layout.find(one->parent, one->name).node == copy.node; });
  const Node* folder = (entry != entries.end() ? *entry : copy.node)->parent;
  const bool is_searched =
      requester.loader == Loader::dyld ? name == text("@rpath/{}", base_name(name)) : !name.contains('/');
  const std::string way = way_between(requester.node->parent, folder);
  std::string cause = is_searched ? "search-path" : "fixed-path";
  std::string path = (requester.loader == Loader::dyld ? "@loader_path" : "$ORIGIN") + way;
  if (requester.loader == Loader::windows) {
    cause = requester.is_program() ? "program-folder" : "dll-folder";
    path = layout.show(folder);
  }
  return {{"cause", cause}, {"path", path}, {"needed-by", requester.node->name}};
}

Link misplaced(const Installation& installation, FailedSearch search, int copy) {
  const Object& object = installation.objects()[copy];
  const bool is_own = installation.is_own(copy);
  LinkCause cause{text("is {} {}, but the loader does not look there", is_own ? "at" : "in",
                       is_own ? object.path() : object.node->package->name),
                  route_to(installation, search, object)};
  if (!is_own) search.notes.push_back("it is installed in " + installation.layout.show(object.node->parent));
  const bool may_be_added = object.loader == Loader::windows && installation.hints.adds_unknown_folders;
  const auto mitigation = first_of({search.mitigation, only_if(may_be_added, Mitigation::unknown_folders)});
  return with_fault({}, std::move(search), std::move(cause), mitigation);
}

Link absent(const Installation& installation, FailedSearch search, const Library& library) {
  const std::string& name = library.name;
  const std::vector<std::string> known = installation.providers.known_providers(name);
  const bool is_environment = installation.audited.format == PackageFormat::environment;
  const bool is_meant_to_come = has_mangled_name(name) || (is_environment && (!known.empty() || name.starts_with('@')));
  std::optional<Mitigation> mitigation = search.mitigation;
  if (!promises_a_system(installation) && !is_meant_to_come) mitigation = Mitigation::system_may_have_it;
  if (installation.providers.is_customary(name)) {
    if (search.mitigation.has_value()) return {Resolution::system};
    mitigation = Mitigation::system_usually_has_it;
  }
  if (!mitigation && belongs_to_an_extra(installation, installation.objects()[search.requester])) {
    mitigation = Mitigation::optional_dependency;
  }
  if (library.kind == LibraryKind::delay) mitigation = Mitigation::delay_loaded;
  LinkCause cause = absence("is not in the package, and is not a standard system library");
  if (is_installed(installation.audited)) {
    cause.detail = text("is not in the {}", to_string(installation.audited.format));
  } else if (!known.empty()) {
    const auto required = std::ranges::find_if(
        known, [&](const std::string& project) { return installation.dependencies.contains(project); });
    cause = required == known.end() ? undeclared_provider(join(known, " or ")) : lacking_provider(*required);
  }
  if (const int copy = misplaced_copy(installation, installation.objects()[search.requester], name, false); copy >= 0) {
    const Package& owner = *installation.objects()[copy].node->package;
    cause = undeclared_provider(owner.name);
    if (!has_install_location(owner))
      cause = absence(text("is only in {}, which users of the package do not get", owner.file));
  }
  return with_fault({}, std::move(search), std::move(cause), mitigation);
}

}  // namespace

std::optional<Link> provided_link(const Installation& installation, std::string_view name, Loader loader) {
  if (is_another_pythons_dll(installation.audited, lower(name))) return std::nullopt;
  if (installation.providers.is_system(name, loader)) return Link{Resolution::system};
  if (installation.providers.is_driver(name)) return Link{Resolution::driver};
  if (installation.providers.is_preloaded(name)) return Link{Resolution::dependency};
  return std::nullopt;
}

Link found_link(const Installation& installation, int requester, int target, const Node& entry,
                std::optional<Mitigation> mitigation) {
  // conda's libblas is a link into a package that nothing names, so the link's owner is the provider.
  const Package& owner =
      *(entry.package == &installation.audited ? installation.objects()[target].node : &entry)->package;
  if (&owner == &installation.audited) return {Resolution::package, target};
  Link link{Resolution::alongside, target, owner.name.empty() ? owner.file : owner.name};
  if (!installation.is_own(requester)) return link;
  const Dependency* dependency = installation.dependency_for(owner);
  const std::vector<std::string>& unknown = installation.providers.unknown_dependencies();
  if (!installation.comes_along(owner)) {
    if (installation.providers.declared_provider(entry.name) != nullptr) return link;
    const bool may_come = installation.platform.is_conda && !unknown.empty();
    link.fault = fault(first_of({mitigation, only_if(may_come, Mitigation::dependency_may_have_it)}), requester,
                       undeclared_provider(owner.name));
  } else if (dependency != nullptr && dependency->is_extra && !mitigation) {
    link.fault = fault(Mitigation::optional_dependency, requester, optional_provider(owner.name));
  } else if (dependency != nullptr && !dependency->is_direct &&
             !installation.providers.brings(dependency->through, owner.name)) {
    link.fault = fault(Mitigation::indirect_dependency, requester,
                       provider_cause("undeclared", owner.name,
                                      text("which you get only as a dependency of {}", dependency->through)));
  } else if (const auto refusal = installation.refusals.find(&owner); refusal != installation.refusals.end()) {
    link.fault = fault(Mitigation::other_version, requester,
                       {text("was only found in {} {}, which {} rules out", owner.name, owner.version, refusal->second),
                        {{"cause", "ruled-out"}, {"provider", owner.name}}});
  }
  return link;
}

Link judge_failure(const Installation& installation, FailedSearch search, const Preloaded* preloaded) {
  const Object& requester = installation.objects()[search.requester];
  const Library& library = requester.binary->libraries[search.need];
  const Role role = installation.purposes[search.entry].role;
  if (preloaded != nullptr && role != Role::program) {
    const Node& file = *installation.objects()[preloaded->object].node;
    Link link = found_link(installation, search.requester, preloaded->object, file, search.mitigation);
    if (preloaded->is_sure || role != Role::module) return link;
    LinkCause cause{text("is only found once {} is loaded", installation.objects()[preloaded->entry].path()),
                    route_to(installation, search, installation.objects()[preloaded->object])};
    return with_fault(std::move(link), std::move(search), std::move(cause), Mitigation::import_order);
  }
  if (const Dependencies::value_type* provider = installation.providers.declared_provider(library.name)) {
    Link link{Resolution::dependency, -1, provider->first};
    if (!provider->second.is_extra || search.mitigation.has_value()) return link;
    link.fault = fault(Mitigation::optional_dependency, search.blamed, optional_provider(provider->first));
    return link;
  }
  if (library.kind == LibraryKind::weak) return {};
  const int copy = misplaced_copy(installation, requester, library.name);
  if (copy >= 0 && library.kind == LibraryKind::delay) {
    if (may_load_by_itself(*requester.binary)) return {Resolution::package, copy};
    search.mitigation = Mitigation::delay_loaded;
  }
  if (copy >= 0) return misplaced(installation, std::move(search), copy);
  if (const Node* file = unreadable_copy(installation, library.name)) {
    if (file->member->problem) return {.resolution = Resolution::package, .unread = file};
    return {.resolution = Resolution::package, .is_unjudged = installation.platform.is_conda};
  }
  if (has_possible_provider(installation, search, library.name)) {
    return {.resolution = Resolution::dependency, .is_unjudged = true};
  }
  // What a dependency itself lacks is for an audit of that package.
  if (!installation.is_own(search.requester) && installation.providers.known_providers(library.name).empty()) return {};
  return absent(installation, std::move(search), library);
}

int misplaced_copy(const Installation& installation, const Object& requester, std::string_view name,
                   bool is_available) {
  for (const Node* entry : installation.layout.named(base_name(name))) {
    const int object =
        installation.loaders.slice_for(installation.layout.find(entry->parent, entry->name).node, requester);
    if (object >= 0 && installation.objects()[object].is_available == is_available) return object;
  }
  return -1;
}

}  // namespace wheelgate
