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
};

Places read_places(const Context& context) {
  const Tree& table = context.table("binaries");
  return {patterns_of(table["launchers"], GlobMode::path), patterns_of(table["sysroots"], GlobMode::path)};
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
  // A word such as "test" in a library's own name does not make it test data.
  const bool is_alone = context.package.format == PackageFormat::binary;
  if (!is_alone && is_sample(context, {.path = text("{}/", folder_name(member.path))})) return BinaryRole::sample;
  if (is_module(member)) return BinaryRole::module;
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
  for (const Binary& binary : member.binaries) machines.push_back(binary.machine);
  return text("{} {}", formats[static_cast<size_t>(member.binaries.front().format)], join(machines, "+"));
}

std::optional<Excuse> unless_native(const Context& context) {
  const auto may_be_native = [](const Member& member) { return !member.binaries.empty() || member.problem; };
  if (std::ranges::any_of(context.package.members, may_be_native)) return std::nullopt;
  return not_applicable("no binaries");
}

}  // namespace wheelgate
