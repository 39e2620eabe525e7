#include "binary/records.h"

#include <set>

#include "archive/inflate.h"
#include "base/limits.h"
#include "base/text.h"
#include "base/tree.h"
#include "binary/address_space.h"

namespace wheelgate {
namespace {

using enum RecordedComponent::Source;

constexpr std::string_view go_magic = "\xff Go buildinf:";

void admit(uint64_t size) { enforce(Limit::record_size, size, "the size of an embedded record"); }

const std::string& required(const Tree& table, std::string_view key) {
  if (!table[key].is(Tree::Kind::string) || table[key].string().empty()) malformed("an entry has no '{}'", key);
  return table[key].string();
}

std::string optional(const Tree& table, std::string_view key) { return table[key] ? table[key].string() : ""; }

// A string after its length, which takes seven bits from each byte.
std::string_view take_go_string(Bytes& rest) {
  uint64_t size = 0;
  uint64_t at = 0;
  for (bool has_more = true; has_more; ++at) {
    if (at == 9) malformed("a length in it has no end");
    const uint8_t byte = rest.slice(at, 1, "a length").u8(0);
    size |= uint64_t{byte & 0x7fU} << (7 * at);
    has_more = byte >= 0x80;
  }
  const std::string_view found = rest.slice(at, size, "a string").view();
  admit(size);
  rest = rest.from(at + size);
  return found;
}

// PE has no section for it. The linker puts it near the start of the data, at a multiple of 16.
Bytes go_build_info_in(Bytes data) {
  for (uint64_t at = 0; at < (64 << 10) && data.holds(at, 32); at += 16) {
    if (data.from(at).starts_with(go_magic)) return data.from(at);
  }
  return {};
}

}  // namespace

// zlib-compressed JSON, as cargo-auditable's PARSING.md describes. Crates that only ran in the build are left out.
std::vector<RecordedComponent> read_cargo_auditable(Bytes section) {
  const std::string json = inflate_zlib(section.view(), value_of(Limit::record_size));
  admit(json.size());
  const Tree record = parse_json(json);
  if (!record["packages"]) malformed("it has no list of packages");
  std::vector<RecordedComponent> crates;
  for (const Tree& crate : record["packages"].items()) {
    if (optional(crate, "kind") == "build") continue;
    const bool is_published = crate["source"].is(Tree::Kind::string) && crate["source"].string() != "local" &&
                              crate["source"].string() != "git";
    crates.push_back(
        {cargo_auditable, required(crate, "name"), required(crate, "version"), is_published ? "cargo" : ""});
  }
  return crates;
}

// A header of 32 bytes, the toolchain's version, and lines such as "dep PATH VERSION HASH" between two marks of 16
// bytes. A line "=> PATH VERSION" replaces the module before it. Before Go 1.18 the header has pointers instead.
std::vector<RecordedComponent> read_go_build_info(Bytes section) {
  if (!section.starts_with(go_magic) || section.size() < 32) malformed("it lacks its header");
  std::vector<RecordedComponent> modules{{go_build_info, "stdlib", "", "golang"}};
  if ((section.u8(15) & 2) == 0) return modules;
  Bytes rest = section.from(32);
  const std::string_view toolchain = take_go_string(rest);
  if (toolchain.starts_with("go")) modules[0].version = toolchain.substr(2, toolchain.find_first_of(" -") - 2);
  const std::string_view list = take_go_string(rest);
  if (list.empty()) return modules;
  if (list.size() < 33 || list[list.size() - 17] != '\n') malformed("its list of modules is cut short");
  for (const std::string_view line : split_lines(list.substr(16, list.size() - 32))) {
    const std::vector<std::string_view> fields = split(line, '\t');
    if (fields[0] != "mod" && fields[0] != "dep" && fields[0] != "=>") continue;
    if (fields.size() < 3) malformed("a module in it has no version");
    const std::string version(fields[2] == "(devel)" ? "" : fields[2]);
    const bool replaces = fields[0] == "=>" && modules.size() > 1;
    if (replaces && version.empty()) {
      // A folder of the build machine stands in for the module, so its version says nothing.
      modules.back().version.clear();
    } else if (!fields[1].empty()) {
      if (replaces) modules.pop_back();
      modules.push_back({go_build_info, std::string(fields[1]), version, "golang"});
    }
  }
  return modules;
}

// An ELF note of the owner FDO that holds JSON, as systemd's "Package Metadata for Executable Files" specifies.
std::vector<RecordedComponent> read_package_note(Bytes section) {
  if (section.size() < 16 || section.u32(8) != 0xcafe1a7e || !section.from(12).starts_with("FDO")) return {};
  const std::string_view json = section.slice(16, section.u32(4), "the note").view();
  admit(json.size());
  const Tree note = parse_json(json.substr(0, json.find('\0')));
  // Every key is optional.
  const std::string name = optional(note, "name");
  const std::string type = optional(note, "type");
  if (name.empty()) return {};
  const bool has_purl = type == "rpm" || type == "deb" || type == "apk";
  return {
      {package_note, name, optional(note, "version"), has_purl ? join_path(type, optional(note, "os")) : "generic"}};
}

// rpmbuild names a file's debug information FILE-VERSION-RELEASE.ARCH.debug.
std::vector<RecordedComponent> read_debug_link(Bytes section) {
  static const Pattern of_rpm(
      R"(re:-(\d[\w.+~^]*-\d[\w.+~^]*)\.(?:x86_64|aarch64|i[36]86|ppc64le|s390x|armv7hl|riscv64|loongarch64)\.debug$)");
  const std::string_view start = section.view().substr(0, 1024);
  const auto found = of_rpm.captures(start.substr(0, start.find('\0')));
  if (found.empty()) return {};
  return {{debug_link, "", found[0][0], "generic"}};
}

void read_records(std::string_view slice, const Binary& binary, Budget& budget, ComponentTraces& traces) {
  std::set<std::string_view> names_read;
  for (const Section& section : binary.sections) {
    const std::string_view name = section.name;
    const bool may_hold_go = name == ".data" && binary.pe() != nullptr;
    const auto read = name == ".dep-v0"                                                    ? read_cargo_auditable
                      : name == ".go.buildinfo" || name == "__go_buildinfo" || may_hold_go ? read_go_build_info
                      : name == ".note.package"                                            ? read_package_note
                      : name == ".gnu_debuglink"                                           ? read_debug_link
                                                                                           : nullptr;
    if (read == nullptr || section.size == 0 || !names_read.insert(name).second) continue;
    Bytes contents = in_file_order(slice, binary).slice(section.offset, section.size);
    if (may_hold_go) contents = go_build_info_in(contents);
    if (contents.size() == 0) continue;
    // Deflate expands its input by at most about 1,000.
    if (read == read_cargo_auditable) budget.spend(std::min(1024 * section.size, value_of(Limit::record_size)));
    std::vector<RecordedComponent> found;
    try {
      found = read(contents);
    } catch (const Error& error) {
      traces.faults.push_back({section.name, error.kind(), error.what()});
    }
    for (RecordedComponent& entry : found) {
      budget.hold(2 * entry_cost + entry.name.size() + entry.version.size() + entry.ecosystem.size());
      traces.recorded.push_back(std::move(entry));
    }
  }
}

}  // namespace wheelgate
