#pragma once

// What a library exports that is almost the C++ symbol that another one asks for.

#include <map>
#include <set>

#include "model/binary.h"

namespace wheelgate {

struct NearMiss {
  bool is_abi_mix = false;  // the two were built against different standard libraries, or ABIs of one
  std::string explanation;  // a clause about the provider: "has f(int) instead"
};

class NearMissFinder {
 public:
  std::optional<NearMiss> find(std::string_view wanted, const Binary& provider);

 private:
  // The exports of one qualified name, demangled.
  struct Overloads {
    std::set<std::string> spellings;
    std::set<std::pair<std::string, std::string_view>> by_declaration;  // each after what it is under any ABI
  };
  // A library may have millions of exports, so only hashes of their names are kept.
  struct Index {
    std::vector<std::pair<size_t, const Symbol*>> names;  // sorted
    std::vector<size_t> scopes;                           // sorted; of a DLL's classes and namespaces
    std::map<std::string, Overloads> overloads;           // of the names that were asked for
  };
  Index& index_of(const Binary& provider);
  static const Overloads& overloads_of(const std::string& name, Index& index);

  std::map<const Binary*, Index> indexes_;
  // The symbol last asked for, which is looked for in one library after the other.
  std::string_view wanted_;
  std::string spelling_;
  std::string name_;
};

}  // namespace wheelgate
