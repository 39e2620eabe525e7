#pragma once

#include <functional>

#include "model/package.h"

namespace wheelgate {

// What the user says about a repair.
struct RepairSettings {
  std::vector<std::string> library_path;   // searched where LD_LIBRARY_PATH or its like is
  std::vector<std::string> fallback_path;  // searched last, as DYLD_FALLBACK_LIBRARY_PATH is
  std::string sysroot;                     // stands for "/" of the build machine; empty for the host's own
  bool searches_system = true;
  std::vector<std::string> excluded;   // globs for the names of libraries
  std::vector<std::string> unmangled;  // likewise
  std::string folder_suffix;           // in place of ".libs" or ".dylibs"
  bool strips = false;

  std::string platform;          // the tag to give; empty for the best that is earned
  bool adds_earned_tag = false;  // to `platform`, if it is better
  bool keeps_tags = false;
  std::string macos_target;                    // a version, which stands for `platform`
  std::vector<std::string> required_machines;  // as Apple spells them
  bool allows_pure_wheel = false;
};

// A file on the build machine that is a binary.
struct MachineFile {
  std::string path;  // with every link followed
  Member member;
};

// How the planner sees the build machine. The results stay valid while the plan is made.
struct BuildMachine {
  // Null if there is no such file, or it is no binary.
  std::function<const MachineFile*(const std::string& folder, std::string_view name, bool ignores_case)> find;
  // An image that has only the files from which the loader takes its folders.
  Package configuration;
};

}  // namespace wheelgate
