// Where a binary's bytes go.

#include <utility>

#include "facts/binaries.h"

namespace wheelgate {
namespace {

void section_sizes(const Context& /*context*/, const Member& member, const Binary& binary, Sink& sink) {
  std::map<std::pair<std::string, Section::Role>, uint64_t> sizes;
  for (const Section& section : binary.sections) {
    if (section.size > 0) sizes[{section.name, section.role}] += section.size;
  }
  for (const auto& [section, size] : sizes) {
    const auto& [name, role] = section;
    add_for_slice(
        member, binary,
        {.text = std::to_string(size), .attributes = {{"name", name}, {"role", role_name(role)}}, .detail = name},
        sink);
  }
}

const RegisterFacts sections_facts{
    {.name = "section-size",
     .summary = "What each section of a binary takes in the file; sections of one `name` count together. `role` is "
                "code, data, gpu, debug or other.",
     .type = ValueType::size,
     .attributes = {"name", "role", "machine"},
     .of_binary = section_sizes},
};

}  // namespace

const char* role_name(Section::Role role) {
  return std::array{"code", "data", "gpu", "debug", "other"}.at(std::to_underlying(role));
}

}  // namespace wheelgate
