#include <algorithm>

#include "facts/fact.h"

namespace wheelgate {
namespace {

void programs(const Context& /*context*/, const Member& member, Sink& sink) {
  const auto is_program = [](const Binary& binary) {
    return binary.kind == BinaryKind::executable && binary.format() != BinaryFormat::pe;
  };
  if (std::ranges::any_of(member.binaries, is_program)) {
    sink.add({.text = member.path, .attributes = {{"kind", "binary"}}});
  } else if (!member.head.empty()) {
    sink.add({.text = member.path, .attributes = {{"kind", member.path.ends_with(".py") ? "module" : "script"}}});
  }
}

const RegisterFacts programs_facts{
    {.name = "program",
     .summary = "Each file that a Unix system could run. `kind` is binary, script for a file that starts with `#!`, "
                "or module for such a file of Python.",
     .type = ValueType::path,
     .attributes = {"kind"},
     .reads = Reads::binaries,
     .of_file = programs},
};

}  // namespace

}  // namespace wheelgate
