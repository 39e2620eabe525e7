// A WebAssembly module is a magic number, a version, and sections that each have an id and a size in LEB128
// (WebAssembly Core Specification, section 5.5). A side module, which Emscripten's loader can open, starts with a
// custom section named dylink.0 (tool-conventions, DynamicLinking.md). Of any other module only the frame is checked.

#include <set>

#include "binary/byte_cursor.h"
#include "binary/formats.h"
#include "binary/names.h"

namespace wheelgate {
namespace {

enum SectionId : uint8_t { custom = 0, imports = 2, exports = 7, code = 10, data = 11, tags = 13 };
enum Kind : uint8_t { function = 0, table = 1, memory = 2, global = 3, tag = 4 };

std::string_view take_name(ByteCursor& cursor) { return cursor.sized("a WebAssembly name").view(); }

// Returns the flags.
uint8_t take_limits(ByteCursor& cursor) {
  const uint8_t flags = cursor.byte();
  cursor.number();
  if ((flags & 1) != 0) cursor.number();
  return flags;
}

// A reference to a type of the module's own is followed by that type.
void take_value_type(ByteCursor& cursor) {
  if (const uint8_t type = cursor.byte(); type == 0x63 || type == 0x64) cursor.number();
}

class SideModuleReader {
 public:
  SideModuleReader(Binary& binary, Budget& budget) : binary_(binary), budget_(budget), names_(binary, budget) {}

  // It is a list of parts, each with an id and a size.
  void read_linking(ByteCursor section) {
    enum : uint8_t { needed = 2, import_flags = 4, runtime_paths = 5 };
    while (!section.at_end()) {
      const uint8_t id = section.byte();
      ByteCursor part(section.sized("a part of the dylink.0 section"));
      if (id != needed && id != import_flags && id != runtime_paths) continue;
      for (uint64_t count = part.number(); count > 0; --count) {
        const std::string_view name = take_name(part);
        budget_.hold(2 * entry_cost + name.size());
        if (id == needed) binary_.libraries.push_back({std::string(name)});
        if (id == runtime_paths) binary_.search_paths.push_back({std::string(name)});
        if (id != import_flags) continue;
        const std::string_view field = take_name(part);
        if ((part.number() & 1) != 0) weak_.insert(field);
      }
    }
  }

  // Functions are imported from "env", and addresses from "GOT.mem" and "GOT.func".
  void read_imports(ByteCursor section) {
    WasmDetails& details = *binary_.wasm();
    for (uint64_t count = section.number(); count > 0; --count) {
      const std::string_view from = take_name(section);
      const std::string_view name = take_name(section);
      const uint8_t kind = section.byte();
      if (kind > tag) malformed("a WebAssembly import is of the unknown kind {}", kind);
      if (kind == table || kind == global) take_value_type(section);
      if (kind == global || kind == tag) section.byte();
      if (kind == function || kind == tag) section.number();
      if (kind == table) take_limits(section);
      if (kind == memory) details.has_shared_memory = (take_limits(section) & 2) != 0;
      details.has_wasm_exceptions |= kind == tag;
      details.has_javascript_exceptions |= kind == function && is_trampoline(name);
      if (kind != function && !from.starts_with("GOT.")) continue;
      check_count(binary_.imports.size() + 1, "imports");
      names_.add(binary_.imports, {.name = name,
                                   .binding = weak_.contains(name) ? Binding::weak : Binding::strong,
                                   .type = from == "GOT.mem" ? SymbolType::data : SymbolType::function});
    }
  }

  void read_exports(ByteCursor section) {
    for (uint64_t count = section.number(); count > 0; --count) {
      const std::string_view name = take_name(section);
      const uint8_t kind = section.byte();
      section.number();
      // Where Emscripten splits a function's integers, it keeps the original under this name.
      binary_.wasm()->splits_64_bit_integers |= name.starts_with("orig$");
      check_count(binary_.exports.size() + 1, "exports");
      names_.add(binary_.exports, {.name = name, .type = kind == function ? SymbolType::function : SymbolType::data});
    }
  }

  // A module also imports the addresses of its own exports, since another definition may take their place.
  void drop_own_imports() {
    std::set<std::string_view> known;
    for (const Symbol& symbol : binary_.exports) known.insert(symbol.name);
    std::erase_if(binary_.imports, [&](const Symbol& symbol) { return !known.insert(symbol.name).second; });
  }

 private:
  // "invoke_vii" calls a function with that signature inside JavaScript's `try`.
  static bool is_trampoline(std::string_view name) {
    constexpr std::string_view prefix = "invoke_";
    return name.starts_with(prefix) && name.size() > prefix.size() &&
           name.find_first_not_of("vijfd", prefix.size()) == std::string_view::npos;
  }

  Binary& binary_;
  Budget& budget_;
  Names names_;
  std::set<std::string_view> weak_;
};

}  // namespace

Code read_wasm(std::string_view file, const Request& request) {
  const Bytes bytes(file);
  // A component has another version, and other sections.
  if (bytes.slice(4, 4, "the WebAssembly version").u32(0) != 1) return {.content = Content::foreign_code};
  Binary binary{.details = WasmDetails(), .kind = BinaryKind::library, .machine = Machine::wasm32, .bits = 32};
  std::optional<SideModuleReader> reader;
  for (ByteCursor cursor(bytes, 8); !cursor.at_end();) {
    const uint64_t start = cursor.position();
    const uint8_t id = cursor.byte();
    if (id > tags) malformed("the WebAssembly section at offset {} has the unknown id {}", start, id);
    const Bytes body = cursor.sized("a WebAssembly section");
    ByteCursor section(body);
    const std::string_view name = id == custom ? take_name(section) : "";
    if (start == 8 && name == "dylink.0") reader.emplace(binary, request.budget()).read_linking(section);
    if (!reader) continue;
    if (id == imports) reader->read_imports(section);
    if (id == exports) reader->read_exports(section);
    if (id != custom && id != code && id != data) continue;
    request.budget().hold(entry_cost + name.size());
    binary.sections.push_back({.name = std::string(id == custom ? name
                                                   : id == code ? "code"
                                                                : "data"),
                               .offset = cursor.position() - body.size(),
                               .size = body.size(),
                               .role = id == code                   ? Section::Role::code
                                       : id == data                 ? Section::Role::data
                                       : name.starts_with(".debug") ? Section::Role::debug
                                                                    : Section::Role::other});
  }
  if (!reader) return {.content = Content::foreign_code};
  reader->drop_own_imports();
  return finish(std::move(binary), file, request);
}

}  // namespace wheelgate
