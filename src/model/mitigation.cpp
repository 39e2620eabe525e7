#include "model/mitigation.h"

#include <algorithm>

namespace wheelgate {

std::span<const MitigationText> mitigations() {
  using enum Mitigation;
  static constexpr MitigationText texts[] = {
      {test_data, "test-data", "the file is a test, an example or documentation"},
      {not_run, "not-run", "the file is not run where the package is installed"},
      {not_loaded, "not-loaded", "nothing in the package seems to load the file"},
      {not_a_command, "not-a-command", "the file is a program that is not installed as a command"},
      {not_in_site_packages, "not-in-site-packages", "the module is not in site-packages"},
      {not_a_module, "not-a-module", "the file may be a library that is opened by path, and not a module"},
      {has_fallback, "has-fallback", "the module is imported on demand or with a fallback"},
      {has_source, "has-source", "Python falls back on the source file beside the module"},
      {other_builds, "other-builds", "the package has other builds of the file, and may choose among them"},
      {other_system, "other-system", "the file may be there for another system or program"},
      {delay_loaded, "delay-loaded", "the library is only loaded when it is first called"},
      {import_order, "import-order", "the library is found if the modules are imported in the right order"},
      {unknown_folders, "unknown-folders", "the package adds DLL folders that cannot be read from its code"},
      {unseen_provider, "unseen-provider", "something else in the process may provide it"},
      {system_may_have_it, "system-may-have-it", "users' systems may have the library"},
      {system_usually_has_it, "system-usually-has-it", "systems that need the library usually have it"},
      {library_supplied, "library-supplied", "the library comes with the package or a dependency"},
      {dependency_may_have_it, "dependency-may-have-it", "a dependency may provide it"},
      {optional_dependency, "optional-dependency", "only users of an optional dependency are affected"},
      {indirect_dependency, "indirect-dependency", "another dependency brings that package for now"},
      {other_version, "other-version", "users get another version than the one that was checked"},
      {compatible_version, "compatible-version", "the two versions may work together"},
      {floor_assumed, "floor-assumed", "the package does not state its oldest system"},
      {tag_cannot_say, "tag-cannot-say", "a tag cannot state a minor version of macOS"},
      {obsolete_system, "obsolete-system", "only obsolete systems are affected"},
      {some_users, "some-users", "only some of the systems or Pythons that the package admits are affected"},
      {loads_today, "loads-today", "the file still loads on the systems that the package is for"},
      {not_linked, "not-linked", "the libraries are not linked to each other"},
      {special_hardware, "special-hardware", "the code looks meant for particular hardware"},
      {unknown_format, "unknown-format", "the format is one that wheelgate cannot read, and may be sound"},
      {installs_anyway, "installs-anyway", "installers accept the package anyway"},
      {other_toolkit, "other-toolkit", "the packages are built for different CUDA versions"},
      {vendor_library, "vendor-library", "the library is the GPU vendor's, and may not be needed on that GPU"},
      {old_dependency, "old-dependency", "only users with an old version of the dependency are affected"},
      {only_claimed, "only-claimed", "the wheels themselves install where they should"},
      {resolves_anyway, "resolves-anyway", "resolvers still choose packages that work"},
      {plug_in, "plug-in", "the entry point is not a command, and only the program that loads it is affected"},
      {same_contents, "same-contents", "the two files have the same contents"},
      {stand_in, "stand-in", "conda channels also hold empty stand-ins for retired packages"},
      {may_be_metapackage, "may-be-metapackage", "the wheel has requirements, and may exist only for those"},
      {build_may_mend_it, "build-may-mend-it", "the build may rewrite the line or leave the file out"},
      {encrypted, "encrypted", "the key is encrypted"},
      {test_tool, "test-tool", "the package is a tool for testing, which may ship a key on purpose"},
      {third_party, "third-party", "the key came with a bundled or installed dependency"},
      {self_test, "self-test", "a binary with this many credentials usually holds them as examples or for self-tests"},
      {may_be_harmless, "may-be-harmless", "this may be a placeholder, or harmless on its own"},
      {other_module, "other-module", "importing the package or running its commands does not reach this file"},
      {in_function, "in-function", "the line runs only when a function is called"},
      {in_extra, "in-extra", "an extra installs the module, and users may be told to ask for that extra"},
      {explained, "explained", "the code expects the failure, and raises an error of its own"},
      {other_folder, "other-folder", "Python may find the module in another folder of sys.path"},
      {often_installed, "often-installed", "many environments come with this module"},
      {no_oldest_python, "no-oldest-python", "the package does not state its oldest Python"},
      {build_may_add_it, "build-may-add-it", "the build may generate or change the file"},
      {user_may_have_it, "user-may-have-it", "the file may be one that users provide"},
      {old_processors, "old-processors", "only old or small processors and some virtual machines are affected"},
      {python_may_check, "python-may-check",
       "the package's Python code names the instruction set, and may test for it"},
      {not_code, "not-code", "none of the files is code, and images often leave such files out"},
      {other_installer, "other-installer",
       "pip and conda both manage the distribution, and one of their records is out of date"},
      {own_copy, "own-copy", "each build loads its own copy, so only their behaviour and their fixes differ"},
  };
  return texts;
}

const MitigationText& text_of(Mitigation mitigation) {
  return *std::ranges::find(mitigations(), mitigation, &MitigationText::mitigation);
}

}  // namespace wheelgate
