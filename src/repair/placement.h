#pragma once

// Where each traced file lies in the new wheel, and where it is installed.

#include "repair/trace.h"

namespace wheelgate {

struct Location {
  std::string member;  // empty for a file of another wheel
  std::string folder;  // as installed, from the prefix
  std::string name;
  bool is_in_site = false;
};

class Placement {
 public:
  Placement(const Analysis& analysis, const Trace& trace, const RepairSettings& settings);

  const Location& of(int file) const { return locations_[file]; }
  // Whether it is a program that leaves `scripts` for site-packages.
  bool is_moved(int file) const { return moved_.contains(trace_.files[file].node); }

 private:
  void move_programs();

  const Trace& trace_;
  std::string project_;
  std::string site_;         // site-packages, from the prefix
  std::string site_member_;  // what the paths of new members there start with
  std::vector<Location> locations_;
  std::set<const Node*> moved_;
};

std::string path_in_prefix(const Node* node);
// From one folder to another. It is empty if they are the same.
std::string relative_path(const std::string& from, const std::string& to);

}  // namespace wheelgate
