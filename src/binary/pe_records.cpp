#include "binary/pe_records.h"

#include <algorithm>
#include <utility>

#include "base/hash.h"
#include "base/limits.h"
#include "base/text.h"
#include "binary/lief.h"

namespace wheelgate {
namespace {

// Resources are a tree of three levels: type, name and language. Each is a header, and then pairs of an id and an
// offset from the root, whose top bit marks a further level.
std::optional<Bytes> find_version_resource(const PeFile& pe) {
  constexpr uint32_t version_type = 16;
  constexpr uint32_t level_flag = 0x80000000;
  if (pe.address_of(PeDirectory::resources) == 0) return std::nullopt;
  const Bytes root = pe.at_address(pe.address_of(PeDirectory::resources), "the list of resources");
  Bytes node = root;
  for (int level = 0; level < 3; ++level) {
    const Bytes entries = node.table(16, uint64_t{node.u16(12)} + node.u16(14), 8, "a list of resources");
    uint64_t at = 0;
    while (level == 0 && at < entries.size() && entries.u32(at) != version_type) at += 8;
    if (at == entries.size()) return std::nullopt;
    node = root.from(entries.u32(at + 4) & ~level_flag, "a resource");
  }
  // The structure states its length in 16 bits.
  return pe.at_address(node.u32(0), "it").slice(0, std::min<uint32_t>(node.u32(4), UINT16_MAX), "it");
}

std::string dotted(uint64_t version) {
  if (version == 0) return "";
  return text("{}.{}.{}.{}", version >> 48, (version >> 32) & 0xffff, (version >> 16) & 0xffff, version & 0xffff);
}

VersionResource read_version_resource(const PeFile& pe, Budget& budget) {
  const std::optional<Bytes> resource = find_version_resource(pe);
  if (!resource) return {};
  budget.hold(resource->size());
  const LiefVersionInfo info = parse_version_info(resource->view());
  const auto first_of = [&](std::initializer_list<const char*> keys) {
    for (const char* key : keys) {
      const auto found = info.strings.find(key);
      const std::string_view value = found != info.strings.end() ? found->second : std::string_view();
      if (const auto words = trim(value.substr(0, value.find('\0'))); !words.empty()) return std::string(words);
    }
    return std::string();
  };
  // The text is the project's own spelling, as 1.1.1w for the numbers 1.1.1.23. Old templates write "1, 2, 0, 0".
  std::string version = first_of({"ProductVersion", "FileVersion"});
  if (version.find_first_not_of("0123456789, ") == std::string::npos)
    version = replace_all(replace_all(version, ", ", "."), ",", ".");
  if (version.empty()) version = dotted(info.product_version != 0 ? info.product_version : info.file_version);
  return {.version = std::move(version),
          .file_version = dotted(info.file_version),
          .product = first_of({"ProductName"}),
          .company = first_of({"CompanyName"}),
          .name = first_of({"OriginalFilename", "InternalName"})};
}

// A PE file of one section, which holds the load configuration and none of the tables that it points at.
std::string image_of_load_config(const PeFile& pe, std::string_view config) {
  constexpr uint32_t coff = 68;
  constexpr uint32_t optional = coff + 20;
  constexpr uint32_t offset = 512;
  constexpr uint32_t address = 4096;
  const uint32_t directories = optional + (pe.is_64 ? 112 : 96);
  const uint32_t section = directories + 16 * 8;
  std::string image(size_t{3} * offset, '\0');
  const auto put = [&](uint64_t at, std::string_view bytes) { image.replace(at, bytes.size(), bytes); };
  const auto put_numbers = [&](uint64_t at, std::initializer_list<uint32_t> numbers) {
    for (const uint32_t number : numbers) {
      for (int shift = 0; shift < 32; shift += 8) image[at++] = static_cast<char>(number >> shift);
    }
  };
  put(0, "MZ");
  put_numbers(60, {64, 0x4550, pe.coff.u16(0) | 1U << 16, 0, 0, 0, section - optional});
  put_numbers(optional, {pe.optional.u16(0)});
  put_numbers(optional + 32, {address, offset});
  put_numbers(directories - 4, {16});
  put_numbers(directories + 8 * std::to_underlying(PeDirectory::load_config), {address, 2 * offset});
  put_numbers(section + 8, {2 * offset, address, 2 * offset, offset});
  put(offset, config);
  put_numbers(offset, {static_cast<uint32_t>(config.size())});
  return image;
}

LiefLoadConfig find_load_config(const PeFile& pe) {
  if (pe.address_of(PeDirectory::load_config) == 0) return {};
  // Its fields up to the guard flags. The rest lead only to further tables.
  const Bytes config = pe.at_address(pe.address_of(PeDirectory::load_config), "the load configuration");
  const uint64_t size = std::min({uint64_t{config.u32(0)}, config.size(), uint64_t{pe.is_64 ? 0x94U : 0x5cU}});
  const bool ends_before_cookie = size < (pe.is_64 ? 0x60 : 0x40);
  if (ends_before_cookie) return {};
  return parse_load_config(image_of_load_config(pe, config.slice(0, size).view()));
}

LoadConfig read_load_config(const PeFile& pe) {
  const LiefLoadConfig found = find_load_config(pe);
  constexpr uint16_t no_handlers_flag = 0x400;
  return {.has_stack_cookie = found.has_security_cookie,
          .has_safe_seh = found.has_safe_seh_table || (pe.dll_characteristics() & no_handlers_flag) != 0,
          .has_cfg_checks = found.has_cfg_checks_and_table,
          .has_eh_continuations = found.has_eh_continuation_table};
}

// Authenticode hashes all of the file but what signing changes: the checksum, the directory's entry for the
// certificates, and the certificates.
std::vector<uint8_t> authenticode_digest(const PeFile& pe, Bytes certificates, std::string_view algorithm,
                                         const Request& request) {
  constexpr uint64_t stretch_size = 1 << 20;
  const Bytes entry = pe.directories.slice(uint64_t{8} * std::to_underlying(PeDirectory::certificates), 8);
  Hasher hasher(algorithm);
  uint64_t at = 0;
  for (const Bytes skipped : {pe.optional.slice(64, 4), entry, certificates, pe.bytes.from(pe.bytes.size())}) {
    const auto end = static_cast<uint64_t>(skipped.extent().data() - pe.bytes.extent().data());
    if (end < at) malformed("it lies in the headers");
    for (; at < end; at += stretch_size) {
      const std::string_view stretch = pe.bytes.slice(at, std::min(stretch_size, end - at)).view();
      hasher.update(stretch);
      request.release(stretch);
    }
    at = end + skipped.size();
  }
  return hasher.finish();
}

// The certificates are entries of a length, a revision, a type and PKCS #7 signed data. The first is the primary one.
Authenticode read_authenticode(const PeFile& pe, const Request& request) {
  using enum Authenticode::State;
  const Bytes certificates =
      pe.bytes.slice(pe.address_of(PeDirectory::certificates), pe.size_of(PeDirectory::certificates), "it");
  const Bytes der = certificates.slice(0, certificates.u32(0), "its first entry").from(8, "its first entry");
  enforce(Limit::signature_size, der.size(), "the size of its Authenticode signature");
  LiefSignature signature = parse_authenticode(der.view());
  request.budget().hold(signature.signer.size());
  const auto verdict = [&](Authenticode::State state, const char* fault) {
    return Authenticode{state, std::move(signature.algorithm), std::move(signature.signer), fault};
  };
  if (signature.algorithm.empty()) return verdict(unchecked, "the digest is of an unknown kind");
  if (authenticode_digest(pe, certificates, signature.algorithm, request) != signature.digest)
    return verdict(broken, "the file was changed after signing");
  if (signature.proof == LiefSignature::Proof::fails) return verdict(broken, "the signer did not sign this digest");
  if (signature.proof == LiefSignature::Proof::holds) return verdict(valid, "");
  return verdict(unchecked, "the digest is the file's, but the signer's certificate cannot be read");
}

// What is damaged, if that made `read` fail.
std::optional<std::string> damage_in(const auto& read) {
  try {
    read();
    return std::nullopt;
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::malformed) throw;
    return error.what();
  }
}

}  // namespace

void read_pe_records(const PeFile& pe, const Request& request, PeDetails& details) {
  const PeRecords wanted = request.pe_records();
  if (wanted.version_resource) {
    if (const auto damage = damage_in([&] { details.version_resource = read_version_resource(pe, request.budget()); }))
      details.version_resource.fault = "the version resource is damaged: " + *damage;
  }
  if (wanted.load_config) details.load_config = read_load_config(pe);
  if (wanted.authenticode && details.authenticode.state != Authenticode::State::absent) {
    if (const auto damage = damage_in([&] { details.authenticode = read_authenticode(pe, request); }))
      details.authenticode = {.state = Authenticode::State::broken, .fault = "the signature is damaged: " + *damage};
  }
}

}  // namespace wheelgate
