// Divides each file into parts, and says what each takes packed and unpacked.

#include <tuple>

#include "analysis/copies.h"
#include "analysis/roles.h"
#include "base/effort.h"
#include "facts/binaries.h"
#include "facts/gpu_code.h"
#include "model/packing.h"

namespace wheelgate {
namespace {

struct PartName {
  std::string_view role = "other";
  std::string_view section;
  std::string_view arch;
  std::string_view kind;
  std::string_view machine;
  auto operator<=>(const PartName&) const = default;
};

struct PartSize {
  uint64_t unpacked = 0;
  uint64_t packed = 0;
};

// Gives each byte of a file to one part. Sections may overlap and tables lie inside them, so the last claim wins.
class Partition {
 public:
  explicit Partition(uint64_t size) : size_(size) {}

  const PartName& at(uint64_t offset) const { return std::prev(starts_.upper_bound(offset))->second; }

  void claim(uint64_t offset, uint64_t size, const PartName& name) {
    if (offset >= size_ || size == 0) return;
    spend_on_bytes(sizeof(PartName));
    const uint64_t end = offset + std::min(size, size_ - offset);
    const auto after = starts_.emplace(end, at(end)).first;
    starts_.erase(starts_.lower_bound(offset), after);
    starts_.emplace(offset, name);
  }

  std::map<PartName, PartSize> sizes(const Packing* packing) const {
    std::map<PartName, PartSize> sizes;
    for (auto run = starts_.begin(); run != starts_.end() && run->first < size_; ++run) {
      const uint64_t end = std::next(run) == starts_.end() ? size_ : std::next(run)->first;
      PartSize& size = sizes[run->second];
      size.unpacked += end - run->first;
      if (packing != nullptr && packing->curve)
        size.packed += packing->curve->packed_between(packing->offset + run->first, packing->offset + end);
    }
    if (packing == nullptr) return sizes;
    // What the curve leaves over, such as a tar's header, goes to the first bytes.
    uint64_t measured = 0;
    for (const auto& [name, size] : sizes) measured += size.packed;
    sizes[at(0)].packed += packing->size - std::min(measured, packing->size);
    return sizes;
  }

 private:
  uint64_t size_;
  std::map<uint64_t, PartName> starts_{{0, {}}};
};

// `strip` also removes the relocations that a linker was asked to keep. Those that the loader reads have an address.
bool is_for_linkers(const Binary& binary, const Section& section) {
  const std::string_view name = section.name;
  if (binary.wasm() != nullptr) return name == "name";
  return binary.elf() != nullptr && is_loadable(binary) && section.address == 0 &&
         (name == ".symtab" || name == ".strtab" || name.starts_with(".rela.") || name.starts_with(".rel."));
}

void claim_slice(const Member& member, const Binary& binary, Partition& partition) {
  const std::string_view machine = member.binaries.size() > 1 ? to_string(binary.machine) : "";
  const auto claim = [&](uint64_t offset, uint64_t size, PartName name) {
    name.machine = machine;
    partition.claim(binary.offset + offset, size, name);
  };
  if (const MachODetails* macho = binary.macho()) {
    for (const MachOSegment& segment : macho->segments)
      claim(segment.offset, segment.size, {.section = segment.name == "__LINKEDIT" ? "__LINKEDIT" : ""});
  }
  for (const Section& section : binary.sections) {
    claim(section.offset, section.size,
          {is_for_linkers(binary, section) ? "symbols" : role_name(section.role), section.name});
  }
  for (const FileExtent& extent : binary.extents) {
    claim(extent.offset, extent.size,
          extent.image ? PartName{"gpu", partition.at(binary.offset + extent.offset).section, extent.image->arch,
                                  kind_name(extent.image->kind)}
                       : PartName{"symbols"});
  }
}

Partition partition_of(const Package& package, const Member& member) {
  Partition partition(member.size);
  if (is_debug_file(package, member)) {
    partition.claim(0, member.size, {"debug-file"});
  } else {
    for (const Binary& binary : member.binaries) claim_slice(member, binary, partition);
  }
  return partition;
}

// Where files are compressed together, a later copy may cost next to nothing. So the dearest is taken for the original.
std::map<const Member*, const Member*> originals_of_copies(const Context& context) {
  std::map<const Member*, const Member*> originals;
  for (const Copies& copies : wasteful_copies(context)) {
    const Member* original =
        std::ranges::max(copies, {}, [](const Member* copy) { return copy->packing ? copy->packing->size : 0; });
    for (const Member* copy : copies) {
      if (copy != original) originals[copy] = original;
    }
  }
  return originals;
}

void size_parts(const Context& context, Sink& sink) {
  const std::map<const Member*, const Member*> originals = originals_of_copies(context);
  for (const Member& member : context.package.members) {
    if (member.type != MemberType::file) continue;
    std::map<PartName, PartSize> sizes = partition_of(context.package, member).sizes(member.packing.get());
    if (sizes.empty()) sizes[{}] = {};
    const auto original = originals.find(&member);
    for (const auto& [name, size] : sizes) {
      Value value{.text = std::to_string(size.unpacked), .file = member.path};
      const auto add = [&](const char* attribute, std::string_view content) {
        if (!content.empty()) value.attributes.push_back({attribute, std::string(content)});
      };
      if (member.packing) {
        add("packed", std::to_string(size.packed));
        add("compressed", member.packing->is_shared ? "together" : "alone");
      }
      add("role", name.role);
      if (!member.binaries.empty()) add("format", to_string(member.binaries.front().format()));
      add("section", name.section);
      add("arch", name.arch);
      add("kind", name.kind);
      add("machine", name.machine);
      if (original != originals.end()) add("copy-of", original->second->path);
      sink.add(std::move(value));
    }
  }
}

void plan_size_parts(const Probe& /*asked*/, const Knowledge& /*table*/, ScanPlan& plan) {
  plan.measure_sizes = plan.read_gpu_code = true;
}

const RegisterFacts size_parts_facts{
    {.name = "size-part",
     .summary =
         "The unpacked size of each part of each file, which `wheelgate size` adds up. A binary has a part for "
         "each `section`, GPU `arch` and `kind`, and `machine` of a universal file. `role` is as in "
         "`section-size`, or symbols for what strip removes, or debug-file. `packed` is an estimate, but its sum "
         "for a file is exact if `compressed` is alone, and not together. `copy-of` names an identical file.",
     .type = ValueType::size,
     .attributes = {"packed", "compressed", "role", "format", "section", "arch", "kind", "machine", "copy-of"},
     .reads = Reads::binaries,
     .plan = plan_size_parts,
     .of_package = size_parts},
};

}  // namespace
}  // namespace wheelgate
