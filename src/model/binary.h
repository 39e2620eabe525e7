#pragma once

#include <memory>
#include <optional>
#include <variant>

#include <array>
#include "model/dotted_version.h"
#include "model/machine.h"

namespace wheelgate {

enum class BinaryFormat { elf, macho, pe, wasm };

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
  uint64_t address = 0;  // of an export, as Section::address counts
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

  bool forbids_dlopen = false;  // DF_1_NOOPEN
  bool has_text_relocations = false;
  bool has_writable_code = false;        // a segment that is both writable and executable
  bool has_relr = false;                 // DT_RELR, the compact form of relative relocations
  bool has_android_relr = false;         // the same under Android's older tag
  bool has_android_relocations = false;  // Android's packed form of all relocations
  bool has_only_gnu_hash = false;
  bool lacks_section_headers = false;
  uint64_t android_api = 0;  // the level that it was built for, from .note.android.ident
  uint64_t tls_size = 0;     // of its thread-local variables
  // The thread-local variables that it reaches in the initial-exec model. An empty name stands for those of its own.
  std::vector<std::string> initial_exec_variables;
};

struct MachOSegment {
  enum Protection : uint32_t { read = 1, write = 2, execute = 4 };
  std::string name;
  uint64_t address = 0;
  uint64_t offset = 0;
  uint64_t size = 0;  // in the file
  uint64_t memory_size = 0;
  uint32_t protection = 0;
  bool is_read_only = false;  // SG_READ_ONLY: once dyld has written to it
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

  bool is_bundle = false;
  bool has_install_name = false;
  bool has_split_info = false;  // it is meant for dyld's shared cache
  bool has_chained_fixups = false;
  uint32_t uuid_count = 0;
  std::vector<MachOSegment> segments;
  // Each names the first such section, as "__DATA/__bss", or is empty.
  std::string zero_fill_with_offset;
  std::string section_outside_segment;
};

struct VersionResource {
  std::string version;  // empty if there is none
  std::string file_version;
  std::string product;
  std::string company;
  std::string name;
  std::string fault;
};

struct LoadConfig {
  bool has_stack_cookie = false;
  bool has_safe_seh = false;
  bool has_cfg_checks = false;
  bool has_eh_continuations = false;
};

struct Authenticode {
  enum class State { absent, valid, broken, unchecked };
  State state = State::absent;
  std::string algorithm;
  std::string signer;
  std::string fault;  // why it is not valid
};

struct PeDetails {
  DottedVersion linker_version;
  bool is_managed = false;            // .NET code, which keeps its strings in the code section
  bool is_any_cpu = false;            // .NET code with no native part, whose machine field means nothing
  bool is_hybrid = false;             // ARM64EC or ARM64X
  uint16_t dependent_load_flags = 0;  // the LOAD_LIBRARY_SEARCH flags by which the file's own imports are found

  // Only if the scan plan asks. If it does not, a signature is `unchecked`.
  VersionResource version_resource;
  LoadConfig load_config;
  Authenticode authenticode;
};

// The protections against exploits that the headers ask for.
struct Protections {
  bool random_address = false;        // position independence, or PE's dynamic base
  bool high_entropy_address = false;  // PE
  bool control_flow_guard = false;    // PE
  bool no_execute = false;            // PE and Mach-O; ELF has ElfDetails::stack
  bool relro = false;                 // ELF
  bool bind_now = false;              // ELF
};

// A side module, which is Emscripten's kind of shared library.
struct WasmDetails {
  bool has_shared_memory = false;
  bool has_wasm_exceptions = false;
  bool has_javascript_exceptions = false;
  bool splits_64_bit_integers = false;  // for JavaScript without BigInt
};

// Instructions that not every processor of the machine has. The first two are the levels x86-64-v3 and x86-64-v4.
enum class InstructionSet { avx, avx512, sve };

// One place where the code uses such an instruction, and does not first ask the processor whether it may.
struct InstructionUse {
  enum class Extent { some_functions, whole_file, start_up };
  InstructionSet set = InstructionSet::avx;
  Extent extent = Extent::some_functions;
  std::string function;  // its name as in Symbol, or else its address
  std::string instruction;
};

// What decoding shows of x86-64 and aarch64 code.
struct DecodedCode {
  std::vector<InstructionUse> uses;  // at most one for each set
  bool checks_processor = false;     // it asks which vector instructions there are
  std::string fast_math_function;    // an initialiser that makes the processor flush tiny numbers to zero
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

// Bytes that are no section of their own: a GPU image, or else symbols that stripping would remove.
struct FileExtent {
  uint64_t offset = 0;
  uint64_t size = 0;
  std::optional<GpuImage> image;
};

struct ComponentTraces;

// An ELF, PE or WebAssembly file, or one slice of a Mach-O file.
struct Binary {
  std::variant<ElfDetails, MachODetails, PeDetails, WasmDetails> details;  // in the order of BinaryFormat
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
  DecodedCode decoded;  // only if the scan plan asks
  std::vector<Section> sections;
  std::vector<FileExtent> extents;  // only if the scan plan asks
  Protections protections;
  std::shared_ptr<const ComponentTraces> traces;  // null if there are none, or the scan plan does not ask

  std::shared_ptr<const void> names;  // keeps alive what the symbols point into

  BinaryFormat format() const { return static_cast<BinaryFormat>(details.index()); }
  // Each is null for a binary of another format.
  auto* elf(this auto& self) { return std::get_if<ElfDetails>(&self.details); }
  auto* macho(this auto& self) { return std::get_if<MachODetails>(&self.details); }
  auto* pe(this auto& self) { return std::get_if<PeDetails>(&self.details); }
  auto* wasm(this auto& self) { return std::get_if<WasmDetails>(&self.details); }

  bool is_any_cpu() const { return pe() != nullptr && pe()->is_any_cpu; }
  bool is_hybrid() const { return pe() != nullptr && pe()->is_hybrid; }
  // Empty unless it is a Mach-O file that states one.
  std::string_view apple_platform() const { return macho() != nullptr ? std::string_view(macho()->platform) : ""; }
};

inline std::string_view to_string(BinaryFormat format) {
  return std::array{"elf", "macho", "pe", "wasm"}[static_cast<size_t>(format)];
}

inline bool is_loadable(const Binary& binary) {
  return binary.kind == BinaryKind::executable || binary.kind == BinaryKind::library;
}

}  // namespace wheelgate
