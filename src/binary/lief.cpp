#include "binary/lief.h"

#include <algorithm>
#include <mutex>
#include <utility>

#include <LIEF/MachO/Binary.hpp>
#include <LIEF/MachO/BinaryParser.hpp>
#include <LIEF/MachO/BuildVersion.hpp>
#include <LIEF/MachO/DylibCommand.hpp>
#include <LIEF/MachO/RPathCommand.hpp>
#include <LIEF/MachO/VersionMin.hpp>
#include <LIEF/logging.hpp>

#include "base/bytes.h"
#include "base/text.h"

namespace wheelgate {
namespace {

namespace macho = LIEF::MachO;
using Command = macho::LoadCommand::TYPE;

void silence_lief() {
  static std::once_flag once;
  std::call_once(once, LIEF::logging::disable);
}

std::string version_text(const std::array<uint32_t, 3>& version) {
  return text("{}.{}", version[0], version[1]) + (version[2] != 0 ? text(".{}", version[2]) : "");
}

// A library for both macOS and Mac Catalyst states the two.
void set_platform(MachODetails& details, uint32_t number, const std::array<uint32_t, 3>& minimum,
                  const std::array<uint32_t, 3>& sdk) {
  constexpr std::array names{"",
                             "macos",
                             "ios",
                             "tvos",
                             "watchos",
                             "bridgeos",
                             "maccatalyst",
                             "iossimulator",
                             "tvossimulator",
                             "watchossimulator",
                             "driverkit",
                             "visionos",
                             "visionossimulator"};
  if (details.platform == "macos") return;
  details.platform = number < names.size() ? names[number] : text("platform-{}", number);
  details.minimum_os = version_text(minimum);
  details.sdk = version_text(sdk);
}

// Before LC_BUILD_VERSION, a simulator's build differed from a device's by its machine alone.
uint32_t older_platform(const macho::LoadCommand& command, const Binary& binary) {
  const bool is_simulator = binary.machine == "x86_64" || binary.machine == "i686";
  if (command.command() == Command::VERSION_MIN_IPHONEOS) return is_simulator ? 7 : 2;
  if (command.command() == Command::VERSION_MIN_TVOS) return is_simulator ? 8 : 3;
  if (command.command() == Command::VERSION_MIN_WATCHOS) return is_simulator ? 9 : 4;
  return 1;
}

Bytes bytes_of(const macho::LoadCommand& command) {
  return Bytes({reinterpret_cast<const char*>(command.data().data()), command.data().size()});
}

LibraryKind kind_of(const macho::DylibCommand& dylib) {
  // Since Xcode 16 a marker in place of the time stamp says that flags follow, whatever the command.
  const bool has_flags = dylib.timestamp() == 0x1a741800 && dylib.name_offset() == 28;
  const uint32_t flags = has_flags ? bytes_of(dylib).u32(24) : 0;
  if (dylib.command() == Command::LOAD_WEAK_DYLIB || (flags & 1) != 0) return LibraryKind::weak;
  if (dylib.command() == Command::REEXPORT_DYLIB || (flags & 2) != 0) return LibraryKind::reexport;
  return dylib.command() == Command::LAZY_LOAD_DYLIB ? LibraryKind::delay : LibraryKind::needed;
}

// A file of its own, with the slice's header and only these commands.
std::vector<uint8_t> image_of(std::string_view header, std::span<const std::string_view> commands) {
  std::vector<uint8_t> image(header.begin(), header.end());
  for (const std::string_view command : commands) image.insert(image.end(), command.begin(), command.end());
  const std::endian order = header.starts_with('\xfe') ? std::endian::big : std::endian::little;
  const auto write = [&](size_t at, uint32_t value) {
    if (order != std::endian::native) value = std::byteswap(value);
    std::memcpy(&image[at], &value, sizeof value);
  };
  write(16, commands.size());
  write(20, image.size() - header.size());
  return image;
}

void decode_some(std::string_view header, std::span<const std::string_view> commands, Binary& binary) {
  const auto parsed = macho::BinaryParser::parse(image_of(header, commands), macho::ParserConfig::quick());
  if (!parsed || parsed->commands().size() != commands.size()) malformed("its load commands make no sense");
  for (const macho::LoadCommand& command : std::as_const(*parsed).commands()) {
    if (const auto* rpath = command.cast<macho::RPathCommand>()) {
      binary.search_paths.push_back({.path = rpath->path()});
    } else if (const auto* build = command.cast<macho::BuildVersion>()) {
      set_platform(binary.macho, static_cast<uint32_t>(build->platform()), build->minos(), build->sdk());
    } else if (const auto* older = command.cast<macho::VersionMin>()) {
      set_platform(binary.macho, older_platform(command, binary), older->version(), older->sdk());
    } else if (const auto* dylib = command.cast<macho::DylibCommand>()) {
      if (command.command() == Command::ID_DYLIB) {
        binary.soname = dylib->name();
      } else {
        binary.libraries.push_back({dylib->name(), kind_of(*dylib)});
      }
    }
  }
}

}  // namespace

void decode_load_commands(std::string_view header, std::span<const std::string_view> commands, Binary& binary) {
  silence_lief();
  // LIEF stops after 65,535.
  constexpr size_t batch_size = 4096;
  for (size_t at = 0; at < commands.size(); at += batch_size) {
    decode_some(header, commands.subspan(at, std::min(batch_size, commands.size() - at)), binary);
  }
}

}  // namespace wheelgate
