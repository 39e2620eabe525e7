#include "facts/binary_role.h"

#include <algorithm>
#include <array>
#include <unordered_map>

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

BinaryRole find_role(const Context& context, const Member& member) {
  const Places& places = context.shared<read_places>();
  if (find_match(places.launchers, member.path) != nullptr) return BinaryRole::launcher;
  if (find_match(places.sysroots, member.path) != nullptr) return BinaryRole::sysroot;
  const bool is_extension = member.binaries.empty() ? has_module_suffix(member.path)
                                                    : is_extension_module(member.path, member.binaries.front());
  if (find_match(is_extension ? places.test_data : places.samples, member.path) != nullptr &&
      is_test_data(context, member)) {
    return BinaryRole::sample;
  }
  if (is_extension) return BinaryRole::module;
  const bool is_program = !member.binaries.empty() && member.binaries.front().kind == BinaryKind::executable;
  return is_program ? BinaryRole::program : BinaryRole::library;
}

std::unordered_map<const Member*, BinaryRole> roles_of_binaries(const Context& context) {
  std::unordered_map<const Member*, BinaryRole> roles;
  for (const Member& member : context.package.members) {
    if (!member.binaries.empty()) roles.emplace(&member, find_role(context, member));
  }
  return roles;
}

bool may_have_binaries(const Context& context) {
  return std::ranges::any_of(context.package.members,
                             [](const Member& member) { return !member.binaries.empty() || member.problem; });
}

}  // namespace

BinaryRole role_of(const Context& context, const Member& member) {
  return member.binaries.empty() ? find_role(context, member) : context.shared<roles_of_binaries>().at(&member);
}

std::optional<Mitigation> if_carried(const Context& context, const Member& member) {
  const BinaryRole role = role_of(context, member);
  return only_if(is_carried(role), role == BinaryRole::sample ? Mitigation::test_data : Mitigation::not_run);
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
  if (context.shared<may_have_binaries>()) return std::nullopt;
  return not_applicable("no binaries");
}

}  // namespace wheelgate
