#include "engine/mock_details.h"

#include "base/text.h"

namespace wheelgate {
namespace {

DottedVersion version_at(const Tree& node) {
  DottedVersion version(node.string());
  if (version.empty()) reject(node, text("'{}' is not a version", node.string()));
  return version;
}

template <typename Details>
Details& details_for(const Tree& node, Binary& binary) {
  Details* details = std::get_if<Details>(&binary.details);
  if (details == nullptr)
    reject(node, text("a binary of the format {} has no such header", to_string(binary.format())));
  return *details;
}

GpuContainers containers_of(const Tree& architectures) {
  GpuContainers containers{.count = 1};
  for (const std::string& arch : architectures.strings()) {
    containers.images.push_back({arch.starts_with("gfx") ? GpuImage::Kind::amd : GpuImage::Kind::sass, arch});
  }
  return containers;
}

}  // namespace

void set_headers(const Tree& table, Binary& binary) {
  static const std::vector<std::string> keys{"stack", "cpu-level", "alignment",    "minimum-os", "signature", "linker",
                                             "gpu",   "gpu-fault", "instructions", "fast-math",  "nodlopen"};
  expect_keys(table, keys);
  for (const auto& [key, node] : table.entries()) {
    if (key == "stack") {
      details_for<ElfDetails>(node, binary).stack =
          choose<ElfDetails::Stack>(node, node.string(), {"unmarked", "executable", "not-executable"});
    } else if (key == "cpu-level") {
      details_for<ElfDetails>(node, binary).x86_64_level = static_cast<int>(node.integer());
    } else if (key == "instructions") {
      binary.decoded.uses.push_back({.set = choose<InstructionSet>(node, node.string(), {"avx", "avx512", "sve"})});
      binary.decoded.uses.back().function = "example";
      binary.decoded.uses.back().instruction = node.string();
    } else if (key == "fast-math") {
      binary.decoded.fast_math_function = node.string();
    } else if (key == "nodlopen") {
      details_for<ElfDetails>(node, binary).forbids_dlopen = node.boolean();
    } else if (key == "alignment") {
      const auto alignment = static_cast<uint64_t>(node.integer());
      details_for<ElfDetails>(node, binary).segments = {{.offset = 0, .address = alignment, .alignment = alignment}};
    } else if (key == "minimum-os") {
      details_for<MachODetails>(node, binary).platform = "macos";
      binary.macho()->minimum_os = version_at(node);
    } else if (key == "signature") {
      details_for<MachODetails>(node, binary).signature =
          choose<MachODetails::Signature>(node, node.string(), {"absent", "valid", "invalid"});
    } else if (key == "linker") {
      details_for<PeDetails>(node, binary).linker_version = version_at(node);
    } else if (key == "gpu") {
      binary.gpu_code.push_back(containers_of(node));
    } else {
      binary.gpu_faults.push_back(
          {choose<GpuFault::Kind>(node, node.string(), {"damaged", "unknown", "foreign"}), ".nv_fatbin"});
      binary.gpu_faults.back().message = "the example says so";
    }
  }
}

void add_distribution(const Tree& table, Package& package) {
  static const std::vector<std::string> keys{"name", "version", "requires", "files"};
  expect_keys(table, keys);
  Distribution distribution{.name = table["name"].string(),
                            .version = table["version"] ? table["version"].string() : "1.0",
                            .root = "site-packages/",
                            .requirements = table["requires"].strings()};
  distribution.record = text("{}{}-{}.dist-info/METADATA", distribution.root, distribution.name, distribution.version);
  for (const std::string& path : table["files"].strings()) distribution.files.push_back({distribution.root + path});
  package.members.insert(std::ranges::lower_bound(package.members, distribution.record, {}, &Member::path),
                         {.path = distribution.record});
  package.distributions.push_back(std::move(distribution));
}

Flaw mock_flaw(const Tree& table) {
  static const std::vector<std::string> keys{"kind", "code", "file"};
  expect_keys(table, keys);
  if (!table["kind"] || !table["code"]) reject(table, "a flaw needs 'kind' and 'code'");
  return {.kind = choose<Flaw::Kind>(table["kind"], table["kind"].string(), {"corrupt", "ambiguous", "record"}),
          .file = table["file"] ? table["file"].string() : "",
          .code = table["code"].string()};
}

}  // namespace wheelgate
