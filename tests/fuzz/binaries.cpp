// Binaries, GPU containers and code signatures.

#include <algorithm>
#include <vector>

#include "base/compress.h"
#include "binary/formats.h"
#include "binary/gpu.h"
#include "binary/gpu_payloads.h"
#include "binary/macho_file.h"
#include "binary/records.h"
#include "checks/licenses/shipped_sbom.h"
#include "knowledge/components.h"
#include "packing.h"
#include "policy/policy.h"
#include "target.h"

namespace wheelgate::fuzz {
namespace {

const ComponentSignatures& signatures() {
  static const Policy policy = load_pack("builtin:licenses");
  return policy.knowledge->get<ComponentsTable>().signatures;
}

const ScanPlan& everything() {
  static const ScanPlan plan{.strings = {{.patterns = {Pattern("*version*"), Pattern("re:^/[a-z]+/")}}},
                             .symbols = {{}},
                             .constants = {{}},
                             .components = signatures,
                             .read_gpu_code = true,
                             .verify_signatures = true,
                             .decode_code = true,
                             .pe_records = {.version_resource = true, .load_config = true, .authenticode = true}};
  return plan;
}

void read_binary(std::string_view input) {
  // The copy is freed first, so a name that still points into the file is a use after free.
  const Code code = read_code(std::string_view(std::vector(input.begin(), input.end())), "file", everything());
  law((code.content == Content::binary) == !code.binaries.empty());
  for (const Binary& binary : code.binaries) {
    for (const Section& section : binary.sections) {
      law(section.size == 0 || Bytes(input).holds(section.offset, section.size));
    }
    std::string names;
    for (const auto* symbols : {&binary.exports, &binary.imports, &binary.symbols}) {
      for (const Symbol& symbol : *symbols) names.assign(symbol.name).append(symbol.version).append(symbol.library);
    }
    for (const EmbeddedString& string : binary.strings) law(input.contains(string.text));
  }
}

void elf(std::string_view input) {
  if (input.starts_with("\177ELF")) read_binary(input);
}

void macho(std::string_view input) {
  if (!input.starts_with("\177ELF") && !input.starts_with("MZ")) read_binary(input);
}

void wasm(std::string_view input) {
  if (input.starts_with(std::string_view("\0asm", 4))) read_binary(input);
}

void pe(std::string_view input) {
  if (input.starts_with("MZ")) read_binary(input);
}

std::string compressed_bundle(std::string_view bundle) {
  const std::string frame = compress(bundle);
  std::string out = "CCOB";
  append_numbers<uint16_t>(out, {3, 1});
  append_numbers<uint64_t>(out, {32 + frame.size(), bundle.size(), 0});
  return out + frame;
}

// The guesses come in order, and never lie in a chunk that has been passed on.
template <typename Payloads>
void guess_payloads(std::string_view file) {
  Payloads payloads;
  const size_t step = 1 + file.size() % 1000;
  uint64_t last_end = 0;
  for (size_t at = 0; at < file.size(); at += step) {
    payloads.feed(file.substr(at, step), [&](uint64_t start, uint64_t end) {
      law(start >= at && start >= last_end && end >= start);
      last_end = end;
    });
  }
}

// A section of GPU code. After a "Z" it is a bundle, which is compressed here.
void gpu(std::string_view input) {
  const std::string packed = input.starts_with('Z') ? compressed_bundle(input.substr(1)) : "";
  const std::string_view section = packed.empty() ? input : packed;
  guess_payloads<CudaPayloads>(section);
  guess_payloads<HipPayloads>(section);
  Binary binary{.sections = {{.name = ".nv_fatbin", .size = section.size(), .role = Section::Role::gpu}}};
  PackageBudget package_budget;
  Budget budget(package_budget, section.size());
  read_gpu_code(section, Request(everything(), "file", budget, {}), binary);
  for (const GpuContainers& containers : binary.gpu_code) law(containers.first_offset < section.size());
}

// Two bytes that count the zeros that are signed, then the signature. A valid one must notice a changed byte.
void signature(std::string_view input) {
  const size_t size = Bytes(input).u16(0);
  std::vector<char> file(size + input.size() - 2);
  std::ranges::copy(input.substr(2), file.data() + size);
  const Bytes bytes{std::string_view(file)};
  const MachOFile slice{.bytes = bytes, .signature = bytes.from(size)};
  PackageBudget package_budget;
  Budget budget(package_budget, file.size());
  const Request request(everything(), "file", budget, {});
  if (size == 0 || !signature_fault(slice, request).empty()) return;
  file[size - 1] = 1;
  law(!signature_fault(slice, request).empty());
}

// One block that is stored as it is, so that the fuzzer gets past the checksum to the JSON.
std::string as_zlib(std::string_view bytes) {
  bytes = bytes.substr(0, UINT16_MAX);
  uint32_t sum = 1;
  uint32_t sum_of_sums = 0;
  for (const char byte : bytes) {
    sum = (sum + static_cast<uint8_t>(byte)) % 65521;
    sum_of_sums = (sum_of_sums + sum) % 65521;
  }
  std::string out = "\x78\x01\x01";
  append_numbers<uint16_t>(out, {static_cast<uint16_t>(bytes.size()), static_cast<uint16_t>(~bytes.size())});
  out += bytes;
  append_numbers<uint32_t>(out, {std::byteswap(sum_of_sums << 16 | sum)});
  return out;
}

// Each list of components, in a binary or in a wheel's sboms folder.
void records(std::string_view input) {
  const std::string packed = as_zlib(input);
  const auto read = [](auto reader, std::string_view section) {
    succeeds([&] {
      for (const RecordedComponent& entry : reader(Bytes(section)))
        law(entry.name.empty() == (entry.source == RecordedComponent::Source::debug_link));
    });
  };
  for (const auto reader : {read_cargo_auditable, read_go_build_info, read_package_note, read_debug_link})
    read(reader, input);
  read(read_cargo_auditable, packed);
  parse_shipped_sbom(input);
}

const Register targets_of_binaries[] = {{"elf", elf}, {"macho", macho},         {"pe", pe},          {"wasm", wasm},
                                        {"gpu", gpu}, {"signature", signature}, {"records", records}};

}  // namespace
}  // namespace wheelgate::fuzz
