// Tells formats apart by their first bytes.

#include "binary/read.h"

#include <algorithm>
#include <array>
#include <unordered_set>

#include "binary/components.h"
#include "binary/constants.h"
#include "binary/formats.h"
#include "binary/gpu.h"
#include "binary/strings.h"

namespace wheelgate {
namespace {

using namespace std::string_view_literals;

struct Format {
  std::string_view magic;
  Code (*read)(std::string_view file, const Request& request);
};

template <Content content>
Code unread(std::string_view /*file*/, const Request& /*request*/) {
  return {.content = content};
}

constexpr std::array formats{
    Format{"\177ELF", read_elf},
    Format{thin_macho_magics[0], read_macho},
    Format{thin_macho_magics[1], read_macho},
    Format{thin_macho_magics[2], read_macho},
    Format{thin_macho_magics[3], read_macho},
    Format{"\xca\xfe\xba\xbe", read_fat},
    Format{"\xca\xfe\xba\xbf", read_fat},
    Format{"MZ", read_pe},
    Format{"!<arch>\n", unread<Content::static_archive>},
    Format{"!<thin>\n", unread<Content::static_archive>},
    Format{"\0asm"sv, read_wasm},
};

const Format* format_of(std::string_view head) {
  const auto found = std::ranges::find_if(formats, [&](const Format& f) { return head.starts_with(f.magic); });
  return found == formats.end() ? nullptr : &*found;
}

// Stripping removes the linker's table, or all but a part of it, and leaves the exports.
void add_exports_to_symbols(Binary& binary, const Request& request) {
  if (!request.wants_symbols()) return;
  std::unordered_set<std::string_view> listed;
  for (const Symbol& symbol : binary.symbols) {
    if (symbol.binding != Binding::local) listed.insert(symbol.name);
  }
  for (const Symbol& symbol : binary.exports) {
    if (!request.wants_symbol(symbol.name) || listed.contains(symbol.name)) continue;
    request.budget().hold(entry_cost);
    binary.symbols.push_back(symbol);
  }
}

}  // namespace

bool is_bitcode(std::string_view file) {
  return file.starts_with("BC\xc0\xde") || file.starts_with("\xde\xc0\x17\x0b");
}

bool is_gpu_section(std::string_view name) {
  // PE cuts names to eight characters.
  constexpr std::array prefixes{
      ".nv_fatb"sv,        "__nv_fatbin"sv,           "__nv_rel"sv, ".hip_fat"sv, ".llvm.offloading"sv,
      ".omp_offloading"sv, "__CLANG_OFFLOAD_BUNDLE"sv};
  return std::ranges::any_of(prefixes, [&](std::string_view prefix) { return name.starts_with(prefix); });
}

Code finish(Binary binary, std::string_view slice, const Request& request) {
  // Each library will be looked for in each folder.
  request.budget().spend(entry_cost * binary.libraries.size() * (binary.search_paths.size() / 4));
  add_exports_to_symbols(binary, request);
  binary.strings = find_strings(slice, binary.sections, request.strings(), request);
  trace_components(slice, request, binary);
  evaluate_constants(slice, request, binary);
  if (request.wants_gpu_code()) read_gpu_code(slice, request, binary);
  // Shrinking copies the list, which is not worth it for a few spare places.
  if (binary.exports.size() < binary.exports.capacity() / 4 * 3) binary.exports.shrink_to_fit();
  binary.imports.shrink_to_fit();
  Code code{.content = Content::binary};
  code.binaries.push_back(std::move(binary));
  return code;
}

bool may_be_code(std::string_view head) { return format_of(head) != nullptr; }

Code read_code(std::string_view file, std::string_view path, const ScanPlan& plan, const Release& release,
               const OmittedRanges* omitted, PackageBudget* package_budget) {
  const Format* format = format_of(file);
  if (format == nullptr) return {};
  PackageBudget own;
  Budget budget(package_budget != nullptr ? *package_budget : own, file.size());
  try {
    Code code = format->read(file, Request(plan, path, budget, release, omitted));
    budget.commit();
    return code;
  } catch (const Error& error) {
    // Were a damaged file's share given back, reaching the limit would depend on how many are read at once.
    if (error.kind() != ErrorKind::limit) budget.commit();
    throw;
  }
}

}  // namespace wheelgate
