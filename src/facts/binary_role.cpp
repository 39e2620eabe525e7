#include "facts/binary_role.h"

#include <algorithm>
#include <array>

#include "base/text.h"
#include "facts/contents.h"

namespace wheelgate {
namespace {

struct Places {
  std::vector<Pattern> launchers;
  std::vector<Pattern> sysroots;
  std::vector<Pattern> samples;
  std::vector<Pattern> test_data;
};

Places read_places(const Context& context) {
  const Tree& table = context.table("binaries");
  const auto paths = [&](std::string_view key) { return patterns_of(table[key], GlobMode::path); };
  return {paths("launchers"), paths("sysroots"), paths("samples"), paths("test-data")};
}

bool is_module(const Member& member) {
  if (has_module_suffix(member.path)) return true;
  if (!member.path.ends_with(".so") || member.binaries.empty()) return false;
  const std::string_view name = base_name(member.path);
  const std::string_view stem = name.substr(0, name.find('.'));
  const std::array entries{text("PyInit_{}", stem), text("PyModExport_{}", stem), text("init{}", stem)};
  return std::ranges::any_of(member.binaries.front().exports,
                             [&](const Symbol& symbol) { return std::ranges::contains(entries, symbol.name); });
}

}  // namespace

bool has_module_suffix(std::string_view path) {
  const std::string_view name = base_name(path);
  const bool is_tagged = name.contains(".cpython-") || name.contains(".abi3") || name.contains(".pypy");
  return name.ends_with(".pyd") || (is_tagged && name.ends_with(".so"));
}

BinaryRole role_of(const Context& context, const Member& member) {
  const Places& places = context.shared<read_places>();
  if (find_match(places.launchers, member.path) != nullptr) return BinaryRole::launcher;
  if (find_match(places.sysroots, member.path) != nullptr) return BinaryRole::sysroot;
  const bool is_extension = is_module(member);
  if (find_match(is_extension ? places.test_data : places.samples, member.path) != nullptr &&
      is_sample(context, member)) {
    return BinaryRole::sample;
  }
  if (is_extension) return BinaryRole::module;
  const bool is_program = !member.binaries.empty() && member.binaries.front().kind == BinaryKind::executable;
  return is_program ? BinaryRole::program : BinaryRole::library;
}

bool is_native(const Member& member) {
  return std::ranges::any_of(member.binaries,
                             [](const Binary& binary) { return is_loadable(binary) && !binary.pe.is_any_cpu; });
}

std::string describe_binary(const Member& member) {
  constexpr std::array formats{"ELF", "Mach-O", "PE"};
  std::vector<std::string> machines;
  machines.reserve(member.binaries.size());
  for (const Binary& binary : member.binaries) machines.push_back(binary.machine);
  return text("{} {}", formats[static_cast<size_t>(member.binaries.front().format)], join(machines, "+"));
}

std::optional<Excuse> unless_native(const Context& context) {
  const auto may_be_native = [](const Member& member) { return !member.binaries.empty() || member.problem; };
  if (std::ranges::any_of(context.package.members, may_be_native)) return std::nullopt;
  return not_applicable("no binaries");
}

}  // namespace wheelgate
