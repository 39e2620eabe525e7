// A WebAssembly module is a magic number, a version, and sections that each have an id and a size in LEB128
// (WebAssembly Core Specification, section 5.5). Only that frame is checked; what the sections hold is not read.

#include "base/bytes.h"
#include "binary/formats.h"

namespace wheelgate {

Code read_wasm(std::string_view file, const Request& /*request*/) {
  constexpr uint8_t last_section_id = 13;
  const Bytes bytes(file);
  // A component has another version, and other sections.
  const bool is_module = bytes.slice(4, 4, "the WebAssembly version").u32(0) == 1;
  for (uint64_t at = 8; is_module && at < bytes.size();) {
    const uint8_t id = bytes.u8(at++);
    if (id > last_section_id) malformed("the WebAssembly section at offset {} has the unknown id {}", at - 1, id);
    uint64_t size = 0;
    for (int shift = 0;; shift += 7) {
      const uint8_t part = bytes.slice(at++, 1, "a WebAssembly section's size").u8(0);
      if (shift > 28) malformed("the size of a WebAssembly section has more than 32 bits");
      size |= uint64_t{part & 0x7FU} << shift;
      if (part < 0x80) break;
    }
    at += bytes.slice(at, size, "a WebAssembly section").size();
  }
  return {.content = Content::foreign_code};
}

}  // namespace wheelgate
