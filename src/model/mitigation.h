#pragma once

#include <optional>
#include <span>
#include <string_view>

namespace wheelgate {

// Why a finding of a rule about errors is only a warning. A finding with no mitigation hurts someone whom the package
// claims to support.
enum class Mitigation {
  test_data,
  not_run,
  not_loaded,
  not_a_command,
  not_in_site_packages,
  not_a_module,
  has_fallback,
  has_source,
  other_builds,
  other_system,
  delay_loaded,
  import_order,
  unknown_folders,
  unseen_provider,
  system_may_have_it,
  system_usually_has_it,
  library_supplied,
  dependency_may_have_it,
  optional_dependency,
  indirect_dependency,
  other_version,
  compatible_version,
  floor_assumed,
  tag_cannot_say,
  obsolete_system,
  some_users,
  loads_today,
  not_linked,
  special_hardware,
  unknown_format,
  installs_anyway,
  other_toolkit,
  vendor_library,
  old_dependency,
  only_claimed,
  resolves_anyway,
  plug_in,
  same_contents,
  stand_in,
  may_be_metapackage,
  build_may_mend_it,
  encrypted,
  test_tool,
  third_party,
  self_test,
  may_be_harmless,
  other_module,
  in_function,
  in_extra,
  explained,
  other_folder,
  often_installed,
  no_oldest_python,
  build_may_add_it,
  user_may_have_it,
  old_processors,
  python_may_check,
  not_code,
  other_installer,
  own_copy,
};

struct MitigationText {
  Mitigation mitigation;
  std::string_view name;    // the value of the attribute `reason`
  std::string_view clause;  // it follows "Only a warning because"
};
std::span<const MitigationText> mitigations();
const MitigationText& text_of(Mitigation mitigation);

inline std::optional<Mitigation> only_if(bool holds, Mitigation mitigation) {
  return holds ? std::optional(mitigation) : std::nullopt;
}

// The first that is set.
inline std::optional<Mitigation> first_of(std::initializer_list<std::optional<Mitigation>> candidates) {
  for (const std::optional<Mitigation>& candidate : candidates) {
    if (candidate) return candidate;
  }
  return std::nullopt;
}

}  // namespace wheelgate
