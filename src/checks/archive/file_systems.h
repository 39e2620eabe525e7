#pragma once

// The kinds of file system that a package is unpacked on.

#include "facts/fact.h"

namespace wheelgate {

struct FileSystems {
  bool windows = false;
  bool apple = false;
  bool others = false;
};

FileSystems file_systems_of(const Package& package);

std::optional<SkipReason> unless_to_be_unpacked(const Context& context);

struct Fault {
  std::string code;
  std::string detail;
  bool hurts = true;
};

void add(Sink& sink, const std::string& file, Fault fault);

// Where a member lands, spelled in one way.
std::vector<std::string_view> destination(const Package& package, const Member& member);

bool is_same_content(const Member& a, const Member& b);

}  // namespace wheelgate
