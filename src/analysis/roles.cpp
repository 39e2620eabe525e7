#include "analysis/roles.h"

#include <unordered_map>
#include <utility>

#include "analysis/metadata.h"
#include "analysis/test_data.h"
#include "knowledge/binaries.h"
#include "model/module_file.h"

namespace wheelgate {
namespace {

Role find_role(const Package& package, const Member& member) {
  if (!member.binaries.empty()) {
    if (member.binaries.front().kind == BinaryKind::executable && !has_module_suffix(member.path)) return Role::program;
    return is_extension_module(member.path, member.binaries.front()) ? Role::module : Role::library;
  }
  // A file that is damaged, or not what its name says, keeps the role that it was meant for.
  if (has_module_suffix(member.path)) return Role::module;
  if (member.content == Content::binary) return Role::library;
  if (is_package_metadata(package, member)) return Role::metadata;
  return member.path.ends_with(".py") ? Role::python : !member.head.empty() ? Role::script : Role::data;
}

FileInfo find_info(const Analysis& analysis, const Member& member) {
  const auto& table = analysis.table<BinariesTable>();
  const auto lies_in = [&](const std::vector<Pattern>& patterns) {
    return find_match(patterns, member.path) != nullptr;
  };
  const Role role = find_role(analysis.package, member);
  if (lies_in(table.launchers)) return {role, Exemption::launcher};
  if (lies_in(table.sysroots)) return {role, Exemption::sysroot};
  const bool is_sample =
      lies_in(role == Role::module ? table.test_data : table.samples) && is_test_data(analysis, member);
  return {role, is_sample ? Exemption::test_data : Exemption::none};
}

std::unordered_map<const Member*, FileInfo> infos_of_binaries(const Analysis& analysis) {
  std::unordered_map<const Member*, FileInfo> infos;
  for (const Member& member : analysis.package.members) {
    if (!member.binaries.empty()) infos.emplace(&member, find_info(analysis, member));
  }
  return infos;
}

}  // namespace

FileInfo info_of(const Analysis& analysis, const Member& member) {
  return member.binaries.empty() ? find_info(analysis, member) : analysis.shared<infos_of_binaries>().at(&member);
}

std::optional<Mitigation> if_not_for_users(const Analysis& analysis, const Member& member) {
  return is_test_data(analysis, member) ? Mitigation::test_data
                                        : only_if(is_exempt(analysis, member), Mitigation::not_run);
}

std::string_view to_string(Role role) {
  return std::array{"program", "module", "library", "python", "script", "metadata", "data"}[std::to_underlying(role)];
}

std::string_view to_string(Exemption exemption) {
  return std::array{"", "test-data", "launcher", "sysroot"}[std::to_underlying(exemption)];
}

bool is_debug_file(const Package& package, const Member& member) {
  if (std::ranges::contains(member.binaries, BinaryKind::debug, &Binary::kind)) return true;
  // Windows keeps debug information beside the binary. Protein structures share the suffix.
  if (!member.path.ends_with(".pdb") || member.content != Content::data) return false;
  const std::string stem = member.path.substr(0, member.path.size() - 3);
  return std::ranges::any_of(std::array{"dll", "pyd", "exe"}, [&](const char* suffix) {
    const Member* owner = package.find(stem + suffix);
    return owner != nullptr && is_native(*owner);
  });
}

bool is_command(const Package& package, const Member& member) {
  const std::string_view folder = folder_name(member.path);
  if (package.format != PackageFormat::wheel) return folder == "bin" || folder == "sbin" || folder == "python-scripts";
  const std::string_view scheme = folder.substr(folder.find('/') + 1);
  return folder.substr(0, folder.find('/')).ends_with(".data") && (scheme == "scripts" || scheme == "data/bin");
}

bool is_native(const Member& member) {
  return std::ranges::any_of(member.binaries,
                             [](const Binary& binary) { return is_loadable(binary) && !binary.is_any_cpu(); });
}

std::string describe_binary(const Member& member) {
  constexpr std::array formats{"ELF", "Mach-O", "PE", "WebAssembly"};
  std::vector<std::string> machines;
  machines.reserve(member.binaries.size());
  for (const Binary& binary : member.binaries) machines.emplace_back(to_string(binary.machine));
  return text("{} {}", formats[static_cast<size_t>(member.binaries.front().format())], join(machines, "+"));
}

}  // namespace wheelgate
