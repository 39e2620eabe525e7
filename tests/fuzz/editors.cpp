// What `repair` changes: binaries, and the __init__.py that gets a hook.

#include <algorithm>

#include "base/hash.h"
#include "base/limits.h"
#include "syntax/python_summary.h"
#include "target.h"
#include "write/binary_rewrite.h"
#include "write/python_code.h"

namespace wheelgate::fuzz {
namespace {

// Each bit of `choices` asks for one kind of change.
SliceEdit edit_for(const Binary& binary, unsigned choices) {
  const auto wants = [&](unsigned bit) { return (choices >> bit & 1U) != 0; };
  const std::string name = wants(0) ? "a-name-that-is-longer-than-the-one-before-0123abcd" : "n";
  SliceEdit edit{.offset = binary.offset};
  if (wants(1) && !binary.libraries.empty()) edit.renames.emplace(binary.libraries.front().name, name + ".1");
  if (binary.pe() != nullptr) {
    edit.clears_load_flags = wants(2) && binary.pe()->dependent_load_flags != 0;
    return edit;
  }
  if (wants(2) && !binary.soname.empty()) edit.soname = name;
  if (wants(3)) edit.search_paths.emplace(wants(4) ? 1 : 0, SearchPath{"$ORIGIN/" + name});
  if (wants(5) && binary.elf() != nullptr && binary.libraries.size() > 1)
    edit.removed.insert(binary.libraries.back().name);
  edit.needs_signature = wants(5) && binary.macho() != nullptr;
  return edit;
}

// A byte of choices, then the binary. An editor may refuse a file, and so may the proof of its edit.
void editors(std::string_view input) {
  const unsigned choices = Bytes(input).u8(0);
  const std::string_view file = input.substr(1);
  PlannedBinary planned{.path = "file", .is_bundled = (choices & 128U) != 0, .is_stripped = (choices & 64U) != 0};
  std::ranges::copy(sha256(file), planned.source_sha256.begin());
  for (const Binary& binary : read_code(file, "file", {}).binaries) {
    if (binary.wasm() != nullptr) return;
    planned.slices.push_back(edit_for(binary, choices));
  }
  // LIEF is not instrumented, so it is left out.
  const Limits limits{{{Limit::reread_size, 0}}};
  const LimitScope scope(limits);
  const auto rewrite = [&] {
    return rewrite_binary(file, [](std::string_view) {}, planned, {.verify_signatures = true});
  };
  const RewrittenBinary result = rewrite();
  law(surely(rewrite).file->view() == result.file->view());
  law(result.slices.size() == planned.slices.size());
  for (size_t i = 0; i < result.slices.size(); ++i) {
    // A Mach-O file that is short of room gets other names of the same effect.
    if (result.slices[i].macho() != nullptr) continue;
    law(result.slices[i].soname == planned.slices[i].soname.value_or(result.slices[i].soname));
  }
}

void hook(std::string_view input) {
  const std::string result = with_dll_hook(input, {.folders = {"../demo.libs"}, .preloads = {"a\"\n.dll"}});
  const auto start = static_cast<size_t>(std::ranges::mismatch(input, result).in1 - input.begin());
  law(result.size() >= input.size() && result.ends_with(input.substr(start)));
  law(summarize_python(input).fault || !summarize_python(result).fault);
}

const Register targets_of_editors[] = {{"editors", editors}, {"hook", hook}};

}  // namespace
}  // namespace wheelgate::fuzz
