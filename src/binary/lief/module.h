#pragma once

// What the program asks of LIEF. Loading that library would add a tenth to a small audit, so only module.cpp calls it,
// and is built as a module of its own that binary/lief.cpp opens on first use. The module uses nothing of the program.

#include <cstdint>
#include <expected>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace wheelgate {

// How a file, or one slice of it, is linked. Names are spelled as in Symbol.
struct LiefLinkage {
  std::string soname;
  std::vector<std::string> libraries;     // in the file's order, with delay-loaded DLLs last
  std::vector<std::string> search_paths;  // one for each folder
  std::vector<std::string> exports;       // sorted, each once; in ELF, all that the dynamic symbol table defines
  std::vector<std::string> imports;       // likewise
};

struct LiefVersionInfo {
  uint64_t file_version = 0;  // four numbers of 16 bits
  uint64_t product_version = 0;
  std::map<std::string, std::string> strings;  // from the first language that has each
};

struct LiefLoadConfig {
  bool has_security_cookie = false;
  bool has_safe_seh_table = false;
  bool has_cfg_checks_and_table = false;
  bool has_eh_continuation_table = false;
};

struct LiefSignature {
  // Whether the signer's key has signed `digest`. It is `unknown` if the certificate or an algorithm cannot be read.
  enum class Proof { holds, fails, unknown };
  Proof proof = Proof::unknown;
  std::string algorithm;  // as Hasher spells it; empty if unknown
  std::vector<uint8_t> digest;
  std::string signer;
};

template <typename Result>
using LiefReader = std::expected<Result, std::string> (*)(std::string_view bytes);

struct LiefModule {
  LiefReader<std::vector<LiefLinkage>> linkage;  // of a whole ELF, Mach-O or PE file
  LiefReader<LiefVersionInfo> version_info;      // of a VS_VERSIONINFO structure
  LiefReader<LiefLoadConfig> load_config;        // of a PE file
  LiefReader<LiefSignature> signature;           // of PKCS #7 signed data
};

}  // namespace wheelgate
