#pragma once

// What `deps` found: for each target, what an installer would take of each distribution.

#include <array>

#include "model/manifest.h"
#include "model/outcome.h"

namespace wheelgate {

// As the tags of Linux wheels spell them.
inline constexpr std::array<std::string_view, 8> linux_machines{"x86_64",  "aarch64", "i686",    "armv7l",
                                                                "ppc64le", "s390x",   "riscv64", "loongarch64"};

struct Pick {
  // `local` is a project on this machine, which is the user's own to build.
  enum class Kind { wheel, local, source_build, nothing };
  Kind kind = Kind::nothing;
  std::string version;
  std::optional<IndexFile> file;
  AllowedHashes hashes;
  std::string reason;  // why it is no wheel, or what else is wrong

  std::string origin;              // where the file itself asks for it, if it does
  std::set<std::string> needed;    // the distributions that it requires
  std::vector<std::string> chain;  // an origin, and then each distribution on the way to this one
  std::string newest;              // if it is no wheel: the newest version that has one for the target
  std::set<std::string> broken;    // the rules that its wheel breaks
};

struct InstallPlan {
  std::string system;
  std::string python;
  std::string machine;
  std::string pip;      // empty for a current one
  std::string refusal;  // why the file as a whole is not for this target
  std::map<std::string, Pick> picks;

  std::string name() const { return system + ' ' + machine + ' ' + python; }
};

struct DepsAnswer {
  std::string file;
  std::vector<InstallPlan> plans;
  std::vector<std::string> errors;  // what left the answer incomplete
  Verdict verdict = Verdict::incomplete;
};

}  // namespace wheelgate
