#include "binary/lief.h"

#include <mutex>
#include <utility>

#include <LIEF/BinaryStream/BinaryStream.hpp>
#include <LIEF/MachO/Binary.hpp>
#include <LIEF/MachO/BinaryParser.hpp>
#include <LIEF/MachO/BuildVersion.hpp>
#include <LIEF/MachO/DylibCommand.hpp>
#include <LIEF/MachO/RPathCommand.hpp>
#include <LIEF/MachO/Section.hpp>
#include <LIEF/MachO/SegmentCommand.hpp>
#include <LIEF/MachO/VersionMin.hpp>
#include <LIEF/PE/Binary.hpp>
#include <LIEF/PE/Export.hpp>
#include <LIEF/PE/Parser.hpp>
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

void add_segment(const macho::SegmentCommand& segment, MachOLayout& layout) {
  layout.segments.push_back({segment.name(), segment.virtual_address(), segment.file_offset(), segment.file_size()});
  for (const macho::Section& section : segment.sections()) {
    layout.sections.push_back({section.segment_name(), section.name(), section.virtual_address(), section.offset(),
                               section.size(), section.raw_flags()});
  }
}

// Serves the small reads by which LIEF walks tables, up to a budget, and none of its copies of whole sections.
class TableStream : public LIEF::BinaryStream {
 public:
  TableStream(std::string_view file, std::string_view headers, int64_t& budget)
      : BinaryStream(STREAM_TYPE::UNKNOWN), file_(file), headers_(headers), budget_(budget) {}

  uint64_t size() const override { return file_.size(); }

  LIEF::result<const void*> read_at(uint64_t offset, uint64_t length, uint64_t /*address*/) const override {
    const Bytes& source = headers_.holds(offset, length) ? headers_ : file_;
    if (!source.holds(offset, length) || budget_ < 0) return make_error_code(lief_errors::read_error);
    budget_ -= static_cast<int64_t>(length);
    return source.view().data() + offset;
  }

  LIEF::ok_error_t peek_data(std::vector<uint8_t>& /*copy*/, uint64_t /*offset*/, uint64_t /*length*/,
                             uint64_t /*address*/) override {
    return LIEF::ok();
  }

 private:
  Bytes file_;
  Bytes headers_;
  int64_t& budget_;
};

}  // namespace

MachOLayout decode_load_commands(std::string_view image, Binary& binary) {
  silence_lief();
  const auto parsed =
      macho::BinaryParser::parse(std::vector<uint8_t>(image.begin(), image.end()), macho::ParserConfig::quick());
  if (!parsed || parsed->commands().size() != parsed->header().nb_cmds()) malformed("its load commands make no sense");
  MachOLayout layout;
  for (const macho::LoadCommand& command : std::as_const(*parsed).commands()) {
    if (const auto* segment = command.cast<macho::SegmentCommand>()) {
      add_segment(*segment, layout);
    } else if (const auto* rpath = command.cast<macho::RPathCommand>()) {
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
  return layout;
}

std::string decode_pe_exports(std::string_view file, std::string_view headers,
                              const std::function<void(const PeExport&)>& add) {
  silence_lief();
  constexpr int64_t most_table_bytes = 96 << 20;
  int64_t budget = most_table_bytes;
  const auto parsed = LIEF::PE::Parser::parse(std::make_unique<TableStream>(file, headers, budget),
                                              {.parse_signature = false, .parse_rsrc = false, .parse_reloc = false});
  if (budget < 0) fail(ErrorKind::limit, "its exports take over {}", format_size(most_table_bytes));
  if (!parsed) malformed("its PE headers make no sense");
  const LIEF::PE::Export* table = std::as_const(*parsed).get_export();
  if (table == nullptr) return "";
  for (const LIEF::PE::ExportEntry& entry : table->entries()) {
    const std::string forwarder = entry.is_forwarded() ? entry.forward_information().key() : "";
    add({entry.name(), forwarder, entry.ordinal(), entry.function_rva()});
  }
  return table->name();
}

}  // namespace wheelgate
