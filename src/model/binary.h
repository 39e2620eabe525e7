#pragma once

#include <memory>
#include <variant>

#include "model/dotted_version.h"
#include "model/machine.h"

namespace wheelgate {

enum class BinaryFormat { elf, macho, pe };

// `library` is what a process can load: a shared object, dylib, bundle or DLL. `debug` is a split debug file.
enum class BinaryKind { executable, library, object, debug, other };

enum class Binding : uint8_t { strong, weak, local };
enum class SymbolType : uint8_t { function, data, other };

// The views point into Binary::names.
struct Symbol {
  std::string_view name;     // mangled, less Mach-O's underscore; "#12" for a PE ordinal with no name
  std::string_view version;  // ELF
  // An import's provider, where the file names one. For an export that lives elsewhere, the PE forwarder
  // ("DLL.name") or the Mach-O library that it is re-exported from.
  std::string_view library;
  uint16_t ordinal = 0;  // PE
  Binding binding = Binding::strong;
  SymbolType type = SymbolType::other;
  bool is_hidden_version = false;  // ELF: name@version, not name@@version
};

enum class LibraryKind { needed, weak, reexport, delay };

struct Library {
  std::string name;  // as written: a soname, install name or DLL name
  LibraryKind kind = LibraryKind::needed;
};

// Whether its user fails to load without it.
inline bool is_required(const Library& library) {
  return library.kind != LibraryKind::weak && library.kind != LibraryKind::delay;
}

struct SearchPath {
  std::string path;         // one folder, as written; may be empty
  bool is_runpath = false;  // DT_RUNPATH, not DT_RPATH or LC_RPATH
};

struct VersionNeed {
  std::string library;
  std::string version;
  bool is_weak = false;
};

// Offsets are from the start of the slice.
struct Section {
  enum class Role { code, data, gpu, debug, other };
  std::string name;
  uint64_t offset = 0;
  uint64_t size = 0;  // in the file
  Role role = Role::other;
  uint64_t address = 0;  // as the format's symbols count
};

struct LoadSegment {
  uint64_t offset = 0;
  uint64_t address = 0;
  uint64_t alignment = 0;
};

struct ElfDetails {
  enum class Stack { unmarked, executable, not_executable };
  uint8_t os_abi = 0;
  uint32_t flags = 0;  // e_flags
  std::string interpreter;
  bool is_dynamic = false;
  Stack stack = Stack::unmarked;
  int x86_64_level = 1;  // from GNU_PROPERTY_X86_ISA_1_NEEDED
  std::vector<LoadSegment> segments;
  std::vector<VersionNeed> version_needs;
  std::vector<std::string> version_definitions;  // without the base entry
};

struct MachODetails {
  enum class Signature { absent, valid, invalid, unchecked };
  std::string platform;  // "macos", "ios", "iossimulator" and so on; empty if not stated
  DottedVersion minimum_os;
  DottedVersion sdk;
  bool is_flat_namespace = false;
  Signature signature = Signature::absent;
  std::string signature_fault;
  uint64_t debug_map_size = 0;  // of the symbol table's entries that lead a debugger to the build's object files
};

struct PeDetails {
  DottedVersion linker_version;
  bool is_managed = false;  // .NET code, which keeps its strings in the code section
  bool is_any_cpu = false;  // .NET code with no native part, whose machine field means nothing
  bool is_hybrid = false;   // ARM64EC or ARM64X
};

struct EmbeddedString {
  uint64_t offset = 0;
  std::string text;
};

// A function that does nothing but return an integer.
struct Constant {
  std::string name;  // as in Symbol
  uint64_t address = 0;
  uint64_t value = 0;
};

// Code for one GPU architecture. No driver loads `lto`, which is for a linker. `other` is neither read nor judged.
struct GpuImage {
  enum class Kind { sass, ptx, amd, lto, other };
  Kind kind = Kind::sass;
  std::string arch;  // "sm_90a", "gfx90a:xnack-"
  uint64_t size = 0;
  bool is_empty = false;  // known to hold neither a kernel nor a variable
};

// A driver picks one image from each container. These are all that offer the same choice, with their sizes summed.
struct GpuContainers {
  std::vector<GpuImage> images;
  uint64_t count = 0;
  uint64_t first_offset = 0;
  bool is_relocatable = false;  // the input of nvcc's device linker, which is kept beside its output
};

// GPU code that was not read. `foreign` is sound, but neither CUDA's nor HIP's or not in this file.
struct GpuFault {
  enum class Kind { damaged, unknown, foreign };
  Kind kind = Kind::damaged;
  std::string section;
  uint64_t offset = 0;
  std::string message;
};

// An ELF or PE file, or one slice of a Mach-O file.
struct Binary {
  std::variant<ElfDetails, MachODetails, PeDetails> details;  // in the order of BinaryFormat
  BinaryKind kind = BinaryKind::other;
  Machine machine = Machine::unknown;
  int bits = 64;
  uint64_t offset = 0;  // of a slice in its fat file
  std::string soname;   // DT_SONAME, LC_ID_DYLIB or the name in the PE export directory
  std::vector<Library> libraries;
  std::vector<SearchPath> search_paths;
  std::vector<Symbol> exports;
  std::vector<Symbol> imports;
  std::vector<Symbol> symbols;          // every definition, locals included; only if the scan plan asks
  std::vector<EmbeddedString> strings;  // only those that the scan plan asks for
  std::vector<Constant> constants;      // likewise
  std::vector<GpuContainers> gpu_code;  // only if the scan plan asks
  std::vector<GpuFault> gpu_faults;
  std::vector<Section> sections;

  std::shared_ptr<const void> names;  // keeps alive what the symbols point into

  BinaryFormat format() const { return static_cast<BinaryFormat>(details.index()); }
  // Each is null for a binary of another format.
  auto* elf(this auto& self) { return std::get_if<ElfDetails>(&self.details); }
  auto* macho(this auto& self) { return std::get_if<MachODetails>(&self.details); }
  auto* pe(this auto& self) { return std::get_if<PeDetails>(&self.details); }

  bool is_any_cpu() const { return pe() != nullptr && pe()->is_any_cpu; }
  bool is_hybrid() const { return pe() != nullptr && pe()->is_hybrid; }
  // Empty unless it is a Mach-O file that states one.
  std::string_view apple_platform() const { return macho() != nullptr ? std::string_view(macho()->platform) : ""; }
};

// "elf", "macho" or "pe".
inline std::string_view to_string(BinaryFormat format) {
  return format == BinaryFormat::elf ? "elf" : format == BinaryFormat::macho ? "macho" : "pe";
}

inline bool is_loadable(const Binary& binary) {
  return binary.kind == BinaryKind::executable || binary.kind == BinaryKind::library;
}

}  // namespace wheelgate
