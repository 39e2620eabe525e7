#include "audit/repair_environment.h"

#include "base/environment.h"
#include "base/text.h"
#include "platform/host.h"

namespace wheelgate {
namespace {

std::optional<uint64_t> number_in(const char* name, uint64_t most) {
  const std::string value = variable(name);
  const std::optional<uint64_t> number = parse_number(value);
  if (!value.empty() && (!number || *number > most))
    fail(ErrorKind::usage, "{} is '{}', and must be a whole number from 0 to {}", name, value, most);
  return number;
}

void add_folders(const char* name, std::vector<std::string>& folders) {
  const std::string value = variable(name);
  for (const std::string_view folder : split(value, path_list_separator)) {
    if (!folder.empty()) folders.emplace_back(folder);
  }
}

}  // namespace

RepairSettings with_environment(RepairSettings settings, Os os) {
  const bool is_elf = model_of(os).format == BinaryFormat::elf;
  if (is_elf && !variable("AUDITWHEEL_PATCHER").empty())
    fail(ErrorKind::usage, "AUDITWHEEL_PATCHER is not supported: wheelgate edits the files itself, so unset it");
  if (is_elf) add_folders("AUDITWHEEL_LD_LIBRARY_PATH", settings.library_path);
  // The loader's own variables speak of the host.
  if (settings.sysroot.empty() && settings.searches_system) {
    if (os == Os::gnu_linux) add_folders("LD_LIBRARY_PATH", settings.library_path);
    if (os == Os::macos) add_folders("DYLD_LIBRARY_PATH", settings.library_path);
    if (os == Os::windows) add_folders("PATH", settings.library_path);
    if (os == Os::macos) add_folders("DYLD_FALLBACK_LIBRARY_PATH", settings.fallback_path);
  }
  if (os == Os::gnu_linux && settings.platform.empty()) {
    settings.platform = variable("AUDITWHEEL_PLAT");
  } else {
    settings.adds_earned_tag = false;
  }
  if (settings.platform == "auto") settings.platform.clear();
  if (os == Os::macos && settings.macos_target.empty()) settings.macos_target = variable("MACOSX_DEPLOYMENT_TARGET");
  if (!settings.macos_target.empty() && DottedVersion(settings.macos_target)[0] < 10)
    fail(ErrorKind::usage, "the macOS target '{}' is not a version such as 11.0", settings.macos_target);
  return settings;
}

int compression_level(const RepairOptions& options) {
  // On binaries it is twice as fast as zlib's default of 6, and the result is about 4% larger.
  constexpr int usual = 4;
  return options.level.value_or(number_in("AUDITWHEEL_ZIP_COMPRESSION_LEVEL", 9).value_or(usual));
}

}  // namespace wheelgate
