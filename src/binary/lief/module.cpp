#include "binary/lief/module.h"

#include <algorithm>
#include <ranges>

#include <LIEF/BinaryStream/SpanStream.hpp>
#include <LIEF/ELF.hpp>
#include <LIEF/MachO.hpp>
#include <LIEF/PE.hpp>
#include <LIEF/PE/signature/SignatureParser.hpp>
#include <LIEF/logging.hpp>

namespace wheelgate {
namespace {

namespace elf = LIEF::ELF;
namespace macho = LIEF::MachO;
namespace pe = LIEF::PE;

const uint8_t* start_of(std::string_view bytes) { return reinterpret_cast<const uint8_t*>(bytes.data()); }

std::unique_ptr<LIEF::BinaryStream> stream_of(std::string_view bytes) {
  return std::make_unique<LIEF::SpanStream>(start_of(bytes), bytes.size());
}

LiefLinkage linkage_of(const elf::Binary& binary) {
  LiefLinkage linkage;
  const auto add_folders = [&](const std::string& list) {
    for (const auto folder : std::views::split(list, ':'))
      linkage.search_paths.emplace_back(folder.begin(), folder.end());
  };
  for (const elf::DynamicEntry& entry : binary.dynamic_entries()) {
    if (const auto* library = entry.cast<elf::DynamicEntryLibrary>()) linkage.libraries.push_back(library->name());
    if (const auto* own = entry.cast<elf::DynamicSharedObject>()) linkage.soname = own->name();
    if (const auto* rpath = entry.cast<elf::DynamicEntryRpath>()) add_folders(rpath->rpath());
    if (const auto* runpath = entry.cast<elf::DynamicEntryRunPath>()) add_folders(runpath->runpath());
  }
  for (const elf::Symbol& symbol : binary.dynamic_symbols()) {
    if (symbol.name().empty() || symbol.is_local()) continue;
    (symbol.shndx() == 0 ? linkage.imports : linkage.exports).push_back(symbol.name());
  }
  return linkage;
}

LiefLinkage linkage_of(const macho::Binary& binary) {
  LiefLinkage linkage;
  for (const macho::DylibCommand& library : binary.libraries()) {
    const bool is_own = library.command() == macho::LoadCommand::TYPE::ID_DYLIB;
    (is_own ? linkage.soname : linkage.libraries.emplace_back()) = library.name();
  }
  for (const macho::RPathCommand& rpath : binary.rpaths()) linkage.search_paths.push_back(rpath.path());
  for (const macho::Symbol& symbol : binary.symbols()) {
    if (symbol.name().empty()) continue;
    const std::string name = symbol.name().substr(symbol.name().starts_with('_') ? 1 : 0);
    if (symbol.has_export_info()) {
      linkage.exports.push_back(name);
    } else if (symbol.has_binding_info() || symbol.category() == macho::Symbol::CATEGORY::UNDEFINED) {
      linkage.imports.push_back(name);
    }
  }
  return linkage;
}

LiefLinkage linkage_of(const pe::Binary& binary) {
  LiefLinkage linkage;
  const auto name_of = [](const auto& entry) {
    return entry.name().empty() ? "#" + std::to_string(entry.ordinal()) : entry.name();
  };
  const auto add_imports = [&](const auto& libraries) {
    for (const auto& library : libraries) {
      linkage.libraries.push_back(library.name());
      for (const auto& entry : library.entries()) linkage.imports.push_back(name_of(entry));
    }
  };
  add_imports(binary.imports());
  add_imports(binary.delay_imports());
  if (const pe::Export* table = binary.get_export()) {
    linkage.soname = table->name();
    for (const pe::ExportEntry& entry : table->entries()) linkage.exports.push_back(name_of(entry));
  }
  return linkage;
}

std::unique_ptr<pe::Binary> parse_pe(std::string_view file) {
  return pe::Parser::parse(stream_of(file), {.parse_signature = false, .parse_rsrc = false, .parse_reloc = false});
}

std::expected<std::vector<LiefLinkage>, std::string> linkage(std::string_view file) {
  std::vector<LiefLinkage> slices;
  if (file.starts_with("\177ELF")) {
    const elf::ParserConfig config{.parse_symtab_symbols = false, .parse_overlay = false};
    if (const auto binary = elf::Parser::parse(stream_of(file), config)) slices.push_back(linkage_of(*binary));
  } else if (file.starts_with("MZ")) {
    if (const auto binary = parse_pe(file)) slices.push_back(linkage_of(*binary));
  } else if (const auto fat = macho::Parser::parse(stream_of(file), {.parse_dyld_rebases = false})) {
    for (const macho::Binary& binary : *fat) slices.push_back(linkage_of(binary));
  }
  if (slices.empty()) return std::unexpected("LIEF cannot parse it");
  for (LiefLinkage& slice : slices) {
    for (std::vector<std::string>* names : {&slice.exports, &slice.imports}) {
      std::ranges::sort(*names);
      names->erase(std::ranges::unique(*names).begin(), names->end());
    }
  }
  return slices;
}

std::expected<LiefVersionInfo, std::string> version_info(std::string_view resource) {
  const auto version = pe::ResourceVersion::parse(start_of(resource), resource.size());
  if (!version) return std::unexpected("it is not a VS_VERSIONINFO structure");
  const auto& fixed = version->file_info();
  LiefVersionInfo info{.file_version = uint64_t{fixed.file_version_ms} << 32 | fixed.file_version_ls,
                       .product_version = uint64_t{fixed.product_version_ms} << 32 | fixed.product_version_ls};
  if (version->string_file_info() == nullptr) return info;
  for (const pe::ResourceStringTable& language : version->string_file_info()->children()) {
    for (const auto& entry : language.entries()) info.strings.emplace(entry.key_u8(), entry.value_u8());
  }
  return info;
}

std::expected<LiefLoadConfig, std::string> load_config(std::string_view file) {
  using enum pe::LoadConfiguration::IMAGE_GUARD;
  const auto binary = parse_pe(file);
  const pe::LoadConfiguration* config = binary ? binary->load_configuration() : nullptr;
  if (config == nullptr) return std::unexpected("LIEF cannot parse its load configuration");
  return LiefLoadConfig{
      .has_security_cookie = config->security_cookie() != 0 && !config->has(SECURITY_COOKIE_UNUSED),
      .has_safe_seh_table = config->se_handler_table().value_or(0) != 0,
      .has_cfg_checks_and_table = config->has(CF_INSTRUMENTED) && config->has(CF_FUNCTION_TABLE_PRESENT),
      .has_eh_continuation_table = config->has(EH_CONTINUATION_TABLE_PRESENT)};
}

std::string hash_name(pe::ALGORITHMS algorithm) {
  using enum pe::ALGORITHMS;
  static const std::map<pe::ALGORITHMS, std::string> names{
      {MD5, "md5"}, {SHA_1, "sha1"}, {SHA_256, "sha256"}, {SHA_384, "sha384"}, {SHA_512, "sha512"}};
  return names.contains(algorithm) ? names.at(algorithm) : "";
}

LiefSignature::Proof proof_of(const pe::Signature& signature) {
  using enum pe::Signature::VERIFICATION_FLAGS;
  // A verdict must not depend on the day's date.
  const auto flags = signature.check(pe::Signature::VERIFICATION_CHECKS::SKIP_CERT_TIME);
  if (flags == CERT_NOT_FOUND || flags == UNSUPPORTED_ALGORITHM) return LiefSignature::Proof::unknown;
  return flags == OK ? LiefSignature::Proof::holds : LiefSignature::Proof::fails;
}

std::expected<LiefSignature, std::string> signature(std::string_view der) {
  const auto parsed = pe::SignatureParser::parse(std::vector(start_of(der), start_of(der) + der.size()));
  const auto* content = parsed ? parsed->content_info().value().cast<pe::SpcIndirectData>() : nullptr;
  if (content == nullptr) return std::unexpected("it is not an Authenticode signature");
  LiefSignature found{.proof = proof_of(*parsed),
                      .algorithm = hash_name(content->digest_algorithm()),
                      .digest = {content->digest().begin(), content->digest().end()}};
  for (const pe::SignerInfo& signer : parsed->signers()) {
    if (signer.cert() != nullptr) found.signer = signer.cert()->subject();
  }
  return found;
}

}  // namespace
}  // namespace wheelgate

#ifdef _WIN32
#define WHEELGATE_EXPORTED __declspec(dllexport)
#else
#define WHEELGATE_EXPORTED [[gnu::visibility("default")]]
#endif

extern "C" WHEELGATE_EXPORTED const wheelgate::LiefModule* wheelgate_lief_module() {
  using namespace wheelgate;
  static constexpr LiefModule module{linkage, version_info, load_config, signature};
  LIEF::logging::disable();
  return &module;
}
