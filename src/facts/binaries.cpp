// The plain facts about binaries, which mean the same for ELF, Mach-O and PE.

#include "facts/binaries.h"

#include <algorithm>

#include "analysis/demangling.h"
#include "base/search.h"

namespace wheelgate {
namespace {

std::string word_for(auto value, std::initializer_list<const char*> words) {
  return words.begin()[static_cast<size_t>(value)];
}

template <std::vector<Symbol> Binary::* list>
void symbols(const Context& context, const Member& member, const Binary& binary, Sink& sink) {
  std::vector<std::string> needles;
  for (const Pattern& pattern : sink.wanted) needles.push_back(mangled_needle(pattern));
  std::vector<const Symbol*> candidates;
  std::vector<std::string_view> names;
  for (const Symbol& symbol : binary.*list) {
    const auto is_in_name = [&](const std::string& needle) {
      return needle.empty() || has_needle(symbol.name, needle);
    };
    if (!needles.empty() && std::ranges::none_of(needles, is_in_name)) continue;
    candidates.push_back(&symbol);
    names.push_back(symbol.name);
  }
  demangle_each(names, demangling_budget(context), [&](size_t position, std::string spelling) {
    if (!sink.wanted.empty() && find_match(sink.wanted, spelling) == nullptr) return;
    const Symbol& symbol = *candidates[position];
    Value value{.text = std::move(spelling),
                .attributes = {{"raw", std::string(symbol.name)},
                               {"binding", word_for(symbol.binding, {"strong", "weak", "local"})},
                               {"type", word_for(symbol.type, {"function", "data", "other"})},
                               {"version", std::string(symbol.version)}}};
    if (list == &Binary::imports || !symbol.library.empty()) {
      value.attributes.push_back({"library", std::string(symbol.library)});
    }
    add_for_slice(member, binary, std::move(value), sink);
  });
}

void strings(const Context& /*context*/, const Member& member, const Binary& binary, Sink& sink) {
  for (const EmbeddedString& string : binary.strings) {
    if (!sink.wanted.empty() && find_match(sink.wanted, string.text) == nullptr) continue;
    add_for_slice(member, binary, {.text = string.text, .attributes = {{"offset", std::to_string(string.offset)}}},
                  sink);
  }
}

void libraries(const Context& /*context*/, const Member& member, const Binary& binary, Sink& sink) {
  for (const Library& library : binary.libraries) {
    const std::string kind = word_for(library.kind, {"needed", "weak", "reexport", "delay"});
    add_for_slice(member, binary, {.text = library.name, .attributes = {{"kind", kind}}}, sink);
  }
}

void rpaths(const Context& /*context*/, const Member& member, const Binary& binary, Sink& sink) {
  for (const SearchPath& entry : binary.search_paths) {
    const std::string kind = entry.is_runpath ? "runpath" : "rpath";
    add_for_slice(member, binary, {.text = entry.path, .attributes = {{"kind", kind}}}, sink);
  }
}

void soname(const Context& /*context*/, const Member& member, const Binary& binary, Sink& sink) {
  if (!binary.soname.empty()) add_for_slice(member, binary, {.text = binary.soname}, sink);
}

void machine(const Context& /*context*/, const Member& /*member*/, const Binary& binary, Sink& sink) {
  sink.add({.text = std::string(binary.is_any_cpu() ? "any" : to_string(binary.machine)),
            .attributes = {{"format", std::string(to_string(binary.format()))},
                           {"kind", word_for(binary.kind, {"executable", "library", "object", "debug", "other"})}}});
}

void symbol_versions(const Context& /*context*/, const Member& /*member*/, const Binary& binary, Sink& sink) {
  if (binary.elf() == nullptr) return;
  for (const VersionNeed& need : binary.elf()->version_needs) {
    sink.add({.text = need.version,
              .attributes = {{"family", std::string(parse_symbol_version(need.version).family)},
                             {"library", need.library}}});
  }
}

const RegisterFacts binaries_facts{
    {.name = "export",
     .summary = "Each symbol that a binary offers to others, demangled. `raw` is the name as written; `binding` is "
                "strong or weak; `type` is function, data or other; `version` is ELF's; `library` is where a "
                "forwarded or re-exported symbol lives. `machine` names the slice of a fat file.",
     .attributes = {"raw", "binding", "type", "version", "library", "machine"},
     .is_numerous = true,
     .of_binary = symbols<&Binary::exports>},
    {.name = "import",
     .summary = "Each symbol that a binary takes from others, with the attributes of `export`. `library` is the "
                "provider, where the file names one. A weak import may be missing at run time.",
     .attributes = {"raw", "binding", "type", "version", "library", "machine"},
     .is_numerous = true,
     .of_binary = symbols<&Binary::imports>},
    {.name = "symbol",
     .summary = "Each symbol that a binary defines, with the attributes of `export`; `binding` may also be local. "
                "A stripped file has only its exports.",
     .attributes = {"raw", "binding", "type", "version", "library", "machine"},
     .is_numerous = true,
     .plan = [](const Probe& asked, const Knowledge&, ScanPlan& plan) { plan.symbols.push_back(asked); },
     .of_binary = symbols<&Binary::symbols>},
    {.name = "string",
     .summary = "Each run of four or more printable ASCII characters in a binary's data sections. `offset` is "
                "decimal, from the start of the file or slice.",
     .attributes = {"offset", "machine"},
     .plan = [](const Probe& asked, const Knowledge&, ScanPlan& plan) { plan.strings.push_back(asked); },
     .of_binary = strings},
    {.name = "library",
     .summary = "Each library that a binary links, as written. `kind` is needed, weak, reexport or delay.",
     .attributes = {"kind", "machine"},
     .of_binary = libraries},
    {.name = "rpath",
     .summary = "Each folder in which a binary looks for libraries, as written. `kind` is runpath for ELF's "
                "DT_RUNPATH, else rpath.",
     .attributes = {"kind", "machine"},
     .of_binary = rpaths},
    {.name = "soname",
     .summary = "A library's own name: its soname, install name or the name in its export table.",
     .attributes = {"machine"},
     .of_binary = soname},
    {.name = "machine",
     .summary =
         "The processor of each binary or slice, by one name in all formats: x86_64, i686, aarch64, arm, "
         "ppc64le, s390x and so on, or any for portable .NET code. `format` is elf, macho, pe or wasm; `kind` is "
         "executable, library, object, debug or other.",
     .attributes = {"format", "kind"},
     .of_binary = machine},
    {.name = "symbol-version",
     .summary = "Each symbol version that an ELF file needs, such as GLIBC_2.34, whose `family` is GLIBC. `library` "
                "is the one that must define it.",
     .type = ValueType::version,
     .attributes = {"family", "library"},
     .of_binary = symbol_versions},
};

}  // namespace

void add_for_slice(const Member& member, const Binary& binary, Value value, Sink& sink) {
  if (member.binaries.size() > 1) value.attributes.push_back({"machine", std::string(to_string(binary.machine))});
  sink.add(std::move(value));
}

}  // namespace wheelgate
