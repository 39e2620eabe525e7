#pragma once

// What each system's loader does when a process loads one file. docs/loading.md gives the search orders.

#include "loader/layout.h"
#include "model/platform.h"

namespace wheelgate {

enum class Loader { glibc, musl, bionic, dyld, windows, emscripten };

// Whether glibc accepts the system that an ELF file says it is for.
bool has_glibc_abi(const Binary& binary);

// A folder that a loader looks in.
struct Place {
  std::string written;  // as the file spells it
  Lookup lookup;
};

// A library or program: one slice of one file.
struct Object {
  const Node* node = nullptr;
  const Binary* binary = nullptr;
  Loader loader = Loader::glibc;
  bool has_runpath = false;
  bool is_available = true;  // false in a package that users of the audited one do not get
  int soname = -1;           // names are numbered, because a large graph is walked once for each module
  std::vector<int> needs;    // the name of each of Binary::libraries
  // What each of them first resolved to, or -1, and the directory entry that led there.
  std::vector<int> targets;
  std::vector<const Node*> entries;
  // Its search paths, by the values of $ORIGIN and of dyld's @executable_path.
  std::map<std::pair<const Node*, const Node*>, std::vector<Place>> places;

  const std::string& path() const { return node->member->path; }
  bool is_program() const { return binary->kind == BinaryKind::executable; }
};

// Folders that the files themselves do not name.
struct SearchEnvironment {
  Platform platform;  // the oldest that the package claims
  Libc libc = Libc::unstated;
  const Node* python_folder = nullptr;  // of the interpreter, where that is part of the layout
  std::vector<Place> python_rpath;
  std::vector<Place> library_path;  // LD_LIBRARY_PATH
  std::vector<Place> dll_folders;   // os.add_dll_directory
  std::vector<Place> path;          // PATH, on Windows
  bool python_searches_path = false;
  std::vector<Place> system_folders;
  std::vector<Place> wheel_libraries;  // NAME.libs, which Pyodide searched before it had search paths
};

struct Process {
  struct Loaded {
    int object = -1;
    int parent = -1;  // in `loaded`
    const Node* origin = nullptr;
    const std::vector<Place>* places = nullptr;
  };
  // A library that was not found in the layout. The real loader would turn to the system, or stop.
  struct Miss {
    int loaded = 0;
    int need = 0;
  };
  std::vector<Loaded> loaded;  // the entry first
  std::vector<Miss> misses;
  std::vector<std::pair<int, int>> names;  // each name that the process now knows an object by
};

// One step of a search.
struct Attempt {
  const Place* place = nullptr;
  std::string_view source;        // "RPATH", "os.add_dll_directory"
  const Object* owner = nullptr;  // the file whose search path it is
  std::string_view file;          // what is looked for there
};

class Loaders {
 public:
  Loaders(const Layout& layout, SearchEnvironment environment);

  const std::vector<Object>& objects() const { return objects_; }
  const SearchEnvironment& environment() const { return environment_; }
  int name_count() const { return static_cast<int>(is_in_layout_.size()); }

  // Hides the object from every search.
  void withhold(int object) { objects_[object].is_available = false; }

  // Loads `entry` and all that it needs into a fresh process, going on past what is missing.
  Process load(int entry);
  // The object that the search for `library` finds on behalf of `process.loaded[loaded]`, or -1.
  int search(const Process& process, int loaded, const Library& library, const Node** entry = nullptr) const;
  // Visits the places of that search in order, until `visit` returns true.
  void each_attempt(const Process& process, int loaded, const Library& library,
                    const std::function<bool(const Attempt&)>& visit) const;
  // The slice of that file which can be loaded beside `requester`, or -1.
  int slice_for(const Node* file, const Object& requester) const;

 private:
  int number(const std::string& name, BinaryFormat format);
  void add_object(const Node* node, const Binary& binary);
  void append(Process& process, int object, int parent, const Node* entry);
  void load_libraries_of(Process& process, int loaded);
  void learn(Process& process, int name, int object);
  Place expand(std::string_view written, Loader loader, const Node* origin, const Node* program_folder) const;
  const Node* program_folder(const Process& process) const;

  const Layout& layout_;
  SearchEnvironment environment_;
  std::vector<Object> objects_;
  std::unordered_map<const Node*, std::vector<int>> slices_;
  std::unordered_map<std::string, int> numbers_;
  std::vector<bool> is_in_layout_;  // by name: whether any file is called so
  // The state of the current process, which counts where its stamp is the current one.
  uint32_t stamp_ = 0;
  std::vector<uint32_t> object_stamps_;
  std::vector<std::pair<uint32_t, int>> known_names_;
};

}  // namespace wheelgate
