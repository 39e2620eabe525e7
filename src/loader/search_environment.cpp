#include "loader/search_environment.h"

#include <algorithm>

#include "base/effort.h"
#include "base/limits.h"
#include "model/tag.h"

namespace wheelgate {
namespace {

// What activating a conda environment puts on PATH, in order.
constexpr std::string_view conda_path =
    ". Library/ucrt64/bin Library/clang64/bin Library/mingw64/bin Library/clangarm64/bin Library/mingw-w64/bin "
    "Library/usr/bin Library/bin Scripts bin";

Place place_at(const Layout& layout, const Node* folder, std::string_view path) {
  spend_on_bytes(sizeof(Place) + path.size());
  const Lookup lookup = layout.find(folder, path);
  return {path.starts_with('/') ? std::string(path) : text("{}/{}", layout.show(folder), path), lookup};
}

void add_places(std::vector<Place>& places, const std::vector<const Node*>& folders) {
  for (const Node* folder : folders) places.push_back({"", {.node = folder}});
}

std::string_view text_at(const Lookup& lookup) {
  const Node* node = lookup.node;
  return node != nullptr && node->member != nullptr && node->member->text ? *node->member->text : std::string_view();
}

// Stands in for ld.so.cache, which ldconfig builds from the same files.
void read_ld_so_conf(const Layout& layout, const Lookup& file, std::set<const Node*>& seen, std::vector<Place>& places,
                     uint64_t depth = 0) {
  if (!seen.insert(file.node).second) return;
  enforce(Limit::nesting, depth, "the depth of the includes of ld.so.conf");
  for (const std::string_view line : split_lines(text_at(file))) {
    const std::vector<std::string_view> words = split_words(line.substr(0, line.find('#')));
    if (words.empty()) continue;
    if (words[0].starts_with('/')) places.push_back(place_at(layout, layout.root(), words[0]));
    if (words[0] != "include") continue;
    for (const std::string_view glob : std::span(words).subspan(1)) {
      const Node* folder = layout.find(file.entry->parent, folder_name(glob)).node;
      if (folder == nullptr) continue;
      const std::vector<std::string_view> ends = split(base_name(glob), '*');
      for (const auto& [name, child] : folder->children) {
        spend(20);
        const bool matches =
            ends.size() == 1 ? name == ends[0] : name.starts_with(ends[0]) && name.ends_with(ends.back());
        if (matches) read_ld_so_conf(layout, layout.find(folder, name), seen, places, depth + 1);
      }
    }
  }
}

// The name of the image's musl, as in "x86_64"; empty if its libc is another.
std::string musl_machine(const Layout& layout) {
  const Node* lib = layout.find(layout.root(), "/lib").node;
  if (lib == nullptr || layout.find(layout.root(), "/etc/ld.so.conf").node != nullptr) return "";
  const auto found = lib->children.lower_bound("ld-musl-");
  if (found == lib->children.end() || !found->first.starts_with("ld-musl-")) return "";
  return found->first.substr(8, found->first.find('.') - 8);
}

void add_image_folders(const Layout& layout, SearchEnvironment& environment) {
  std::vector<Place>& places = environment.system_folders;
  if (const std::string machine = musl_machine(layout); !machine.empty()) {
    environment.libc = Libc::musl;
    const Lookup file = layout.find(layout.root(), text("/etc/ld-musl-{}.path", machine));
    const std::string list =
        replace_all(file.node != nullptr ? text_at(file) : "/lib:/usr/local/lib:/usr/lib", ":", " ");
    for (const std::string_view path : split_words(list)) places.push_back(place_at(layout, layout.root(), path));
    return;
  }
  std::set<const Node*> seen;
  read_ld_so_conf(layout, layout.find(layout.root(), "/etc/ld.so.conf"), seen, places);
  // The folders built into the loader differ by distribution, and include the one that holds libc.
  for (const Node* libc : layout.named("libc.so.6")) {
    const std::string folder = layout.show(libc->parent);
    if (!folder.starts_with("/lib") && !folder.starts_with("/usr/lib")) continue;
    places.push_back(place_at(layout, layout.root(), folder));
    places.push_back(place_at(layout, layout.root(), folder.starts_with("/usr") ? folder.substr(4) : "/usr" + folder));
  }
  for (const char* path : {"/lib64", "/usr/lib64", "/lib", "/usr/lib"}) {
    places.push_back(place_at(layout, layout.root(), path));
  }
}

void add_library_path(const Layout& layout, const Package& image, SearchEnvironment& environment) {
  constexpr std::string_view name = "LD_LIBRARY_PATH=";
  for (const std::string_view variable : image.variables) {
    if (!variable.starts_with(name)) continue;
    for (const std::string_view path : split(variable.substr(name.size()), ':')) {
      if (path.starts_with('/')) environment.library_path.push_back(place_at(layout, layout.root(), path));
    }
  }
}

const Node* conda_prefix(const Layout& layout, std::span<const Package* const> packages) {
  if (std::ranges::any_of(packages, [](const Package* package) { return package->conda.has_value(); })) {
    return layout.root();
  }
  const auto record =
      std::ranges::find_if(layout.files(), [](const Node* file) { return file->parent->name == "conda-meta"; });
  return record == layout.files().end() ? nullptr : (*record)->parent->parent;
}

// conda's python has an RPATH of its own, and on Windows searches the folders of its environment.
void add_conda_folders(const Layout& layout, const Node* prefix, SearchEnvironment& environment) {
  environment.python_folder = layout.find(prefix, "bin").node;
  environment.python_rpath.push_back(place_at(layout, prefix, "lib"));
  environment.python_searches_path = true;
  for (const std::string_view path : split_words(conda_path)) {
    Place place = place_at(layout, prefix, path);
    if (place.lookup.node != nullptr || path == "Library/bin") environment.path.push_back(std::move(place));
  }
}

// Python stopped searching PATH in 3.8.
bool is_for_old_python(const Package& package) {
  const std::vector<Tag> tags = expand_tags(package.pythons, package.abis, {"any"});
  return !tags.empty() && std::ranges::all_of(tags, [](const Tag& tag) {
    const std::optional<PythonTag> python = only_python(tag);
    return tag.python.starts_with("py2") || (python && (python->major == 2 || python->minor < 8));
  });
}

}  // namespace

SearchEnvironment search_environment_of(const Layout& layout, std::span<const Package* const> packages,
                                        const Platform& platform, const PythonHints& hints) {
  const Package& audited = *packages.front();
  SearchEnvironment environment{
      .platform = platform, .libc = platform.libc, .python_searches_path = is_for_old_python(audited)};
  add_places(environment.dll_folders, hints.dll_folders);
  add_places(environment.path, hints.path_folders);
  if (platform.os == Os::emscripten && !platform.is_conda && (platform.floor[0] == 2024 || platform.floor[0] < 4)) {
    environment.wheel_libraries.push_back(place_at(layout, layout.site_folder(), audited.name + ".libs"));
  }
  if (const Node* prefix = conda_prefix(layout, packages)) add_conda_folders(layout, prefix, environment);
  if (layout.is_image()) add_image_folders(layout, environment);
  for (const Package* package : packages) add_library_path(layout, *package, environment);
  // Where one of two packages has no place of its own, the user is taken to put the other on the search path.
  for (const Node* file : layout.files()) {
    if (file->package == &audited || file->member->binaries.empty()) continue;
    if (has_install_location(audited) && has_install_location(*file->package)) continue;
    spend(environment.system_folders.size());
    const auto is_listed = [&](const Place& place) { return place.lookup.node == file->parent; };
    if (std::ranges::none_of(environment.system_folders, is_listed))
      add_places(environment.system_folders, {file->parent});
  }
  return environment;
}

std::vector<const Node*> library_folders(const Layout& layout, const std::set<const Package*>& packages) {
  std::vector<const Node*> folders;
  std::set<const Node*> seen;
  for (const Node* file : layout.files()) {
    const std::vector<Binary>& slices = file->member->binaries;
    if (slices.empty() || slices.front().kind != BinaryKind::library || !packages.contains(file->package)) continue;
    if (seen.insert(file->parent).second) folders.push_back(file->parent);
  }
  return folders;
}

}  // namespace wheelgate
