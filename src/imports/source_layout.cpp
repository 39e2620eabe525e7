#include "imports/source_layout.h"

#include <algorithm>

#include "base/text.h"
#include "imports/requirements.h"

namespace wheelgate {
namespace {

constexpr std::string_view package_folders[] = {"src/", "", "lib/", "python/", "src/python/"};
constexpr std::string_view build_scripts[] = {"setup.py", "CMakeLists.txt", "meson.build",  "Cargo.toml",
                                              "build.py", "hatch_build.py", "pdm_build.py", "SConstruct"};
constexpr std::string_view compiled_sources[] = {".c",   ".cc", ".cpp", ".cxx", ".cu", ".f",
                                                 ".f90", ".go", ".pyx", ".rs",  ".zig"};

// All of an sdist lies in one folder, NAME-VERSION.
std::string_view under_top(const Package& sdist, const Member& member) {
  const bool has_top = !sdist.metadata || sdist.metadata->file.contains('/');
  return std::string_view(member.path).substr(has_top ? member.path.find('/') + 1 : 0);
}

// "demo" for demo.py and for anything in demo/.
std::string_view top_name(std::string_view path) { return path.substr(0, path.find_first_of("/.")); }

}  // namespace

void add_source_files(const Package& sdist, PythonInstallation& installation) {
  const std::string project = squeezed(sdist.name);
  // The first word alone is enough for a namespace: google-auth installs google/auth.
  const std::string first_word = squeezed(split(installation.project, '-').front());
  const auto is_own = [&](std::string_view folder, std::string_view path) {
    const std::string top = squeezed(top_name(path));
    return top == project || (path.contains('/') && (top == first_word || folder == "src/"));
  };
  for (const Member& member : sdist.members) {
    installation.has_build_script |= std::ranges::contains(build_scripts, under_top(sdist, member));
    installation.compiles_modules |=
        std::ranges::any_of(compiled_sources, [&](std::string_view suffix) { return member.path.ends_with(suffix); });
  }
  for (const std::string_view folder : package_folders) {
    const bool holds_project = std::ranges::any_of(sdist.members, [&](const Member& member) {
      const std::string_view path = under_top(sdist, member);
      if (!path.starts_with(folder) || !path.ends_with(".py")) return false;
      // With src/__init__.py, that folder is itself the package, under some other name.
      const std::string_view rest = path.substr(folder.size());
      return (!rest.contains('/') || rest.ends_with("/__init__.py")) && is_own(folder, rest) &&
             !rest.starts_with("python/") &&
             sdist.find(member.path.substr(0, member.path.size() - rest.size()) + "__init__.py") == nullptr;
    });
    if (!holds_project) continue;
    for (const Member& member : sdist.members) {
      const std::string_view path = under_top(sdist, member);
      if (!path.starts_with(folder) || path.size() == folder.size()) continue;
      const std::string_view rest = path.substr(folder.size());
      installation.files.push_back(
          {rest, &member, is_own(folder, rest) ? InstalledFile::Owner::audited : InstalledFile::Owner::requirement});
    }
    return;
  }
}

}  // namespace wheelgate
