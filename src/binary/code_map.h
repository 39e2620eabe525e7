#pragma once

#include <map>
#include <string_view>

#include "model/binary.h"

namespace wheelgate {

// A binary's code, by address.
class CodeMap {
 public:
  CodeMap(std::string_view slice, const std::vector<Section>& sections) {
    for (const Section& section : sections) {
      // An ELF file with no sections has its segments in their place, which have no names.
      if (section.size == 0 || (section.role != Section::Role::code && !section.name.empty())) continue;
      by_address_[section.address] = slice.substr(section.offset, section.size);
    }
  }

  // At most `size` bytes. Empty where there is no code.
  std::string_view at(uint64_t address, uint64_t size) const {
    const auto after = by_address_.upper_bound(address);
    if (after == by_address_.begin()) return {};
    const auto& [start, code] = *std::prev(after);
    return address - start < code.size() ? code.substr(address - start, size) : std::string_view();
  }

  const std::map<uint64_t, std::string_view>& sections() const { return by_address_; }

 private:
  std::map<uint64_t, std::string_view> by_address_;
};

}  // namespace wheelgate
