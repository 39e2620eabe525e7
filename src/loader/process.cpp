#include "loader/process.h"

#include <algorithm>

#include <ranges>
#include "analysis/bundled.h"
#include "base/effort.h"
#include "loader/matching.h"

namespace wheelgate {
namespace {

Loader loader_of(const Binary& binary, const SearchEnvironment& environment) {
  const Libc promised = environment.libc;
  if (binary.format() == BinaryFormat::wasm) return Loader::emscripten;
  if (binary.format() == BinaryFormat::macho) return Loader::dyld;
  if (binary.format() == BinaryFormat::pe) return Loader::windows;
  if (environment.platform.os == Os::android) return Loader::bionic;
  if (promised != Libc::unstated) return promised == Libc::musl ? Loader::musl : Loader::glibc;
  return named_libc(binary) == Libc::musl ? Loader::musl : Loader::glibc;
}

bool has_foreign_token(const SearchPath& entry) {
  return replace_all(replace_all(entry.path, "$ORIGIN", ""), "${ORIGIN}", "").contains('$');
}

// Drives the search orders. Each step returns true once the visitor has had enough.
struct Search {
  const std::vector<Object>& objects;
  const SearchEnvironment& environment;
  const Process& process;
  const std::function<bool(const Attempt&)>& visit;
  std::string_view file;
  bool is_delayed = false;

  const Object& object(int loaded) const { return objects[process.loaded[loaded].object]; }

  bool in(const std::vector<Place>& places, std::string_view source, const Object* owner = nullptr) const {
    return std::ranges::any_of(places, [&](const Place& place) {
      spend(5);
      return visit({&place, source, owner, file});
    });
  }

  bool in_paths_of(int loaded) const {
    const Object& owner = object(loaded);
    const std::string_view source = owner.has_runpath ? "RUNPATH" : "RPATH";
    return in(*process.loaded[loaded].places, owner.loader == Loader::dyld ? "LC_RPATH" : source, &owner);
  }

  bool up_the_chain(int loaded, bool with_runpaths) const {
    for (; loaded >= 0; loaded = process.loaded[loaded].parent) {
      spend(5);
      if ((with_runpaths || !object(loaded).has_runpath) && in_paths_of(loaded)) return true;
    }
    return !object(0).is_program() && in(environment.python_rpath, "RPATH of python");
  }

  bool in_library_path() const { return in(environment.library_path, "LD_LIBRARY_PATH"); }

  // Python opens a module with the flags for the module's folder and the added ones. A file's DependentLoadFlags take
  // the place of those. A delay-loaded DLL is opened with none, and so is looked for as a program's DLLs are.
  bool on_windows(int loaded) const {
    enum : uint16_t { own_folder = 0x100, program_folder = 0x200, added_folders = 0x400, default_folders = 0x1000 };
    constexpr uint16_t search_flags = 0x1f00;
    const bool is_program = object(0).is_program();
    const uint16_t stated = object(loaded).binary->pe()->dependent_load_flags & search_flags;
    const uint16_t usual = is_program ? program_folder : is_delayed ? 0 : own_folder | added_folders;
    const bool has_flags = stated != 0 && !is_delayed;
    const uint16_t flags = has_flags ? stated : usual;
    const auto beside = [&](int owner) {
      const Place folder{"", {.node = process.loaded[owner].origin}};
      return visit({&folder, "folder", &object(owner), file});
    };
    const bool searches_path = !has_flags && (is_program || is_delayed || environment.python_searches_path);
    return ((flags & own_folder) != 0 && beside(has_flags ? loaded : 0)) ||
           (is_program && (flags & (program_folder | default_folders)) != 0 && beside(0)) ||
           (!is_program && (flags & (added_folders | default_folders)) != 0 &&
            in(environment.dll_folders, "os.add_dll_directory")) ||
           (searches_path && in(environment.path, "PATH"));
  }

  // Search paths came with Pyodide's ABI of 2025.
  bool on_emscripten(int loaded) const {
    if (environment.wheel_libraries.empty()) return in_paths_of(loaded);
    const Place folder{"", {.node = process.loaded[0].origin}};
    return in(environment.wheel_libraries, "Pyodide") || visit({&folder, "folder", &object(0), file});
  }

  bool in_loader_order(int loaded) const {
    switch (object(0).loader) {
      case Loader::glibc:
        if (object(loaded).has_runpath) return in_library_path() || in_paths_of(loaded);
        return up_the_chain(loaded, false) || in_library_path();
      case Loader::musl:
        return in_library_path() || up_the_chain(loaded, true);
      case Loader::dyld:
        return up_the_chain(loaded, true);
      case Loader::bionic:
        return object(loaded).has_runpath && environment.platform.floor >= DottedVersion{24} && in_paths_of(loaded);
      case Loader::windows:
        return on_windows(loaded);
      case Loader::emscripten:
        return on_emscripten(loaded);
    }
    return false;
  }
};

}  // namespace

bool has_glibc_abi(const Binary& binary) {
  return binary.elf() == nullptr ||
         std::ranges::contains(std::array{0, 3, 64}, binary.elf()->os_abi);  // System V, GNU and Arm's
}

Loaders::Loaders(const Layout& layout, SearchEnvironment environment)
    : layout_(layout), environment_(std::move(environment)) {
  for (const Node* node : layout.files()) {
    for (const Binary& binary : node->member->binaries) {
      if (binary.kind == BinaryKind::library || binary.kind == BinaryKind::executable) add_object(node, binary);
    }
  }
  object_stamps_.resize(objects_.size());
  known_names_.resize(is_in_layout_.size());
}

int Loaders::number(const std::string& name, BinaryFormat format) {
  const auto [found, is_new] = numbers_.try_emplace(format == BinaryFormat::pe ? lower(name) : name, name_count());
  if (is_new) is_in_layout_.push_back(!layout_.named(base_name(name)).empty());
  return found->second;
}

void Loaders::add_object(const Node* node, const Binary& binary) {
  // Each library also becomes a link of the graph.
  spend_on_bytes(100 * binary.libraries.size());
  Object object{.node = node, .binary = &binary, .loader = loader_of(binary, environment_)};
  object.has_runpath = std::ranges::any_of(binary.search_paths, &SearchPath::is_runpath);
  // Windows knows a loaded DLL by its file name, whatever its export directory says.
  const std::string& soname = binary.format() == BinaryFormat::pe ? node->name : binary.soname;
  if (!soname.empty()) object.soname = number(soname, binary.format());
  for (const Library& library : binary.libraries) object.needs.push_back(number(library.name, binary.format()));
  object.targets.resize(object.needs.size(), -1);
  object.entries.resize(object.needs.size());
  slices_[node].push_back(static_cast<int>(objects_.size()));
  objects_.push_back(std::move(object));
}

int Loaders::slice_for(const Node* file, const Object& requester) const {
  const auto found = slices_.find(file);
  if (found == slices_.end()) return -1;
  const Binary& wanted = *requester.binary;
  for (const int index : found->second) {
    spend(10);
    if (can_load_beside(*objects_[index].binary, wanted, environment_.libc)) return index;
  }
  return -1;
}

const Node* Loaders::program_folder(const Process& process) const {
  const Process::Loaded& entry = process.loaded.front();
  return objects_[entry.object].is_program() ? entry.origin : environment_.python_folder;
}

Place Loaders::expand(std::string_view written, Loader loader, const Node* origin, const Node* program) const {
  using Token = std::pair<std::string_view, const Node*>;
  const auto tokens = loader == Loader::dyld
                          ? std::array<Token, 2>{{{"@loader_path", origin}, {"@executable_path", program}}}
                          : std::array<Token, 2>{{{"$ORIGIN", origin}, {"${ORIGIN}", origin}}};
  Place place{std::string(written), {Lookup::Fault::outside}};
  for (const auto& [token, folder] : tokens) {
    const std::optional<std::string_view> rest = after_token(written, token);
    if (rest && folder != nullptr) place.lookup = layout_.find(folder, *rest);
  }
  // Any other relative path starts at the working folder, which nobody can count on.
  if (written.starts_with('/')) place.lookup = layout_.find(layout_.root(), written);
  return place;
}

void Loaders::each_attempt(const Process& process, int loaded, const Library& library,
                           const std::function<bool(const Attempt&)>& visit) const {
  const std::string_view name = library.name;
  Search search{objects_, environment_, process, visit, name, library.kind == LibraryKind::delay};
  const Loader loader = search.object(0).loader;
  bool is_searched = !name.contains('/');
  if (loader == Loader::dyld) {
    const std::optional<std::string_view> rest = after_token(name, "@rpath");
    is_searched = rest.has_value();
    search.file = rest.value_or(name);
  }
  if (is_searched) {
    if (!search.in_loader_order(loaded)) search.in(environment_.system_folders, "system");
    return;
  }
  // musl and bionic expand $ORIGIN in search paths only.
  const Node* origin = loader == Loader::musl || loader == Loader::bionic ? nullptr : process.loaded[loaded].origin;
  const Place place = expand(folder_name(name), loader, origin, program_folder(process));
  visit({&place, "its name", nullptr, base_name(name)});
}

int Loaders::search(const Process& process, int loaded, const Library& library, const Node** entry) const {
  const Object& requester = objects_[process.loaded[loaded].object];
  int found = -1;
  each_attempt(process, loaded, library, [&](const Attempt& attempt) {
    if (attempt.place->lookup.node == nullptr) return false;
    const Lookup file = layout_.find(attempt.place->lookup.node, attempt.file);
    found = slice_for(file.node, requester);
    if (found >= 0 && !objects_[found].is_available) found = -1;
    if (found >= 0 && entry != nullptr) *entry = file.entry;
    return found >= 0;
  });
  return found;
}

void Loaders::learn(Process& process, int name, int object) {
  if (name < 0 || known_names_[name].first == stamp_) return;
  known_names_[name] = {stamp_, object};
  process.names.emplace_back(name, object);
}

void Loaders::append(Process& process, int index, int parent, const Node* entry) {
  if (object_stamps_[index] == stamp_) return;
  object_stamps_[index] = stamp_;
  Object& object = objects_[index];
  const Loader loader = parent < 0 ? object.loader : objects_[process.loaded.front().object].loader;
  // dyld resolves a link to the file before it takes the folder; the others take the folder of the link.
  const Node* origin = (loader == Loader::dyld ? object.node : entry)->parent;
  process.loaded.push_back({index, parent, origin});
  const auto [places, is_new] =
      object.places.try_emplace({origin, loader == Loader::dyld ? program_folder(process) : nullptr});
  process.loaded.back().places = &places->second;
  if (loader != Loader::musl) learn(process, object.soname, index);
  if (!is_new) return;

  spend_on_bytes(100);
  for (const SearchPath& path : object.binary->search_paths) spend_on_bytes(sizeof(Place) + path.path.size());
  std::vector<SearchPath> paths = object.binary->search_paths;
  std::erase_if(paths, [&](const SearchPath& path) { return path.is_runpath != object.has_runpath; });
  if (loader == Loader::musl && std::ranges::any_of(paths, has_foreign_token)) return;
  for (const SearchPath& path : paths) {
    places->second.push_back(expand(path.path, loader, origin, program_folder(process)));
  }
}

void Loaders::load_libraries_of(Process& process, int loaded) {
  Object& object = objects_[process.loaded[loaded].object];
  spend(60 + 4 * object.needs.size());
  for (int need = 0; need < std::ssize(object.needs); ++need) {
    const int name = object.needs[need];
    const Library& library = object.binary->libraries[need];
    const Node* link = nullptr;
    int target = known_names_[name].first == stamp_ ? known_names_[name].second : -1;
    if (target < 0 && is_in_layout_[name]) target = search(process, loaded, library, &link);
    if (target < 0) {
      process.misses.push_back({loaded, need});
      continue;
    }
    if (object.targets[need] < 0) {
      object.targets[need] = target;
      object.entries[need] = link != nullptr ? link : objects_[target].node;
    }
    if (link == nullptr || library.kind == LibraryKind::delay) continue;
    // A name that is relative to its requester means something else to the next one.
    if (!library.name.starts_with("@loader_path") && !library.name.starts_with('$')) learn(process, name, target);
    append(process, target, loaded, link);
  }
}

// Every loader opens all the libraries of one file before it turns to theirs. dyld then finishes the first of them,
// with all that it leads to, before the second. The others go level by level.
Process Loaders::load(int entry) {
  ++stamp_;
  Process process;
  append(process, entry, -1, objects_[entry].node);
  std::vector<bool> is_done;
  std::unordered_map<int, int> places{{entry, 0}};  // in `process.loaded`, by object
  const bool is_depth_first = objects_[entry].loader == Loader::dyld;
  for (std::deque<int> pending{0}; !pending.empty();) {
    const int loaded = pending.front();
    pending.pop_front();
    const int first_new = static_cast<int>(process.loaded.size());
    is_done.resize(first_new);
    if (is_done[loaded]) continue;
    is_done[loaded] = true;
    load_libraries_of(process, loaded);
    for (int added = first_new; added < std::ssize(process.loaded); ++added) {
      if (is_depth_first) places.emplace(process.loaded[added].object, added);
      pending.push_back(added);
    }
    if (!is_depth_first) continue;
    for (const int target : std::views::reverse(objects_[process.loaded[loaded].object].targets)) {
      if (const auto place = places.find(target); place != places.end()) pending.push_front(place->second);
    }
  }
  return process;
}

}  // namespace wheelgate
