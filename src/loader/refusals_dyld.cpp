// What dyld refuses in a header, after mach_o/UnsafeHeader.cpp and mach_o/Policy.cpp in its source. It spares a file
// that was built with an SDK from before the check.

#include <algorithm>

#include "base/effort.h"
#include "loader/refusals.h"

namespace wheelgate {
namespace {

// The SDKs that began to enforce a check, for macOS and for iOS.
struct Epoch {
  DottedVersion macos;
  DottedVersion ios;
};

class HeaderChecks {
 public:
  explicit HeaderChecks(const Binary& binary) : binary_(binary), details_(*binary.macho()) {}

  std::vector<Refusal> run() && {
    const Epoch spring_2025{{15, 4}, {18, 4}};
    if (details_.has_install_name && (details_.is_bundle || binary_.kind == BinaryKind::executable))
      refuse("install-name", "it has an install name, and is not a dylib");
    if (details_.uuid_count > 1) refuse("uuid", "it has more than one LC_UUID");
    if (details_.uuid_count == 0) refuse_from({{12}, {15}}, "uuid", "it has no LC_UUID");
    // A static program is started by the kernel alone.
    if (binary_.libraries.empty() && binary_.kind == BinaryKind::library)
      refuse_from(spring_2025, "no-libraries", "it links no library, not even libSystem");
    std::set<std::string_view> linked;
    for (const Library& library : binary_.libraries) {
      if (!linked.insert(library.name).second)
        refuse_from({{15}, {18}}, "duplicate-library", text("it links {} twice", library.name));
    }
    if (!details_.section_outside_segment.empty())
      refuse_from({{11}, {14}}, "section",
                  text("section {} lies outside its segment", details_.section_outside_segment));
    if (!details_.zero_fill_with_offset.empty()) {
      // The source of this check is not published. It is known to apply to files that state no SDK, and not to the many
      // from SDK 26 and before that Apple's linker wrote so.
      refuse_from({{27}, {27}}, "zero-fill-offset",
                  text("the zero-filled section {} has a file offset", details_.zero_fill_with_offset));
    }
    check_protections();
    check_layout();
    return std::move(refusals_);
  }

 private:
  // A file that states no SDK is held to the newest checks.
  bool enforces(const Epoch& epoch) const {
    if (details_.platform.empty()) return false;
    return details_.sdk <= DottedVersion{0} || details_.sdk >= (details_.platform == "macos" ? epoch.macos : epoch.ios);
  }

  void refuse(std::string code, std::string detail) { refusals_.push_back({std::move(code), std::move(detail)}); }

  void refuse_from(const Epoch& epoch, std::string code, std::string_view what) {
    if (enforces(epoch))
      refuse(std::move(code), text("{}, which dyld refuses in a file built with {}", what,
                                   details_.sdk <= DottedVersion{0} ? "no stated SDK" : text("SDK {}", details_.sdk)));
  }

  void check_protections() {
    using enum MachOSegment::Protection;
    const Epoch autumn_2025{{26}, {26}};
    for (const MachOSegment& segment : details_.segments) {
      const auto expect = [&](std::string_view name, uint32_t protection, const Epoch& epoch) {
        if (segment.name == name && segment.protection != protection)
          refuse_from(epoch, "segment-protection", text("segment {} has the wrong permissions", name));
      };
      expect("__TEXT", read | execute, {{10, 15}, {13}});
      expect("__LINKEDIT", read, {{10, 11}, {9}});
      expect("__DATA", read | write, autumn_2025);
      expect("__DATA_CONST", read | write, autumn_2025);
      if (segment.name == "__DATA_CONST" && !segment.is_read_only && !details_.has_split_info)
        refuse_from(autumn_2025, "segment-protection", "segment __DATA_CONST lacks the flag SG_READ_ONLY");
    }
  }

  void check_layout() {
    const auto overlap = [](uint64_t a, uint64_t a_size, uint64_t b, uint64_t b_size) {
      return a_size > 0 && b_size > 0 && (a - b < b_size || b - a < a_size);
    };
    const std::span<const MachOSegment> segments = details_.segments;
    spend(segments.size() * segments.size());
    for (size_t index = 0; index < segments.size(); ++index) {
      const MachOSegment& segment = segments[index];
      if (segment.size > segment.memory_size && (segment.memory_size > 0 || segment.protection != 0))
        return refuse("segment-layout", text("segment {} is larger in the file than in memory", segment.name));
      if (segment.name == "__TEXT" && segment.offset != 0)
        return refuse("segment-layout", "segment __TEXT does not start the file");
      for (const MachOSegment& earlier : segments.first(index)) {
        if (overlap(earlier.address, earlier.memory_size, segment.address, segment.memory_size) ||
            overlap(earlier.offset, earlier.size, segment.offset, segment.size))
          return refuse("segment-layout", text("segments {} and {} overlap", earlier.name, segment.name));
      }
    }
  }

  const Binary& binary_;
  const MachODetails& details_;
  std::vector<Refusal> refusals_;
};

// The tools that build an app move each binary into a framework of its own, from where no relative path leads back.
void add_ios_refusals(const LoadGraph& graph, int object, std::vector<Refusal>& refusals) {
  const Installation& installation = *graph.installation;
  const Binary& binary = *installation.objects()[object].binary;
  const std::string_view wanted = installation.platform.is_simulator ? "iossimulator" : "ios";
  if (binary.apple_platform().starts_with("ios") && binary.apple_platform() != wanted &&
      installation.audited.platforms.size() == 1) {
    refusals.push_back({"platform", installation.platform.is_simulator
                                        ? "it is built for devices, and the tag is for the simulator"
                                        : "it is built for the simulator, and the tag is for devices"});
  }
  if (binary.macho()->is_bundle)
    refusals.push_back({"bundle", "it is a bundle, and the framework that it becomes in an app must hold a dylib"});
  if (auto refusal = unlinked_python_refusal(graph, object)) refusals.push_back(std::move(*refusal));
  for (size_t need = 0; need < binary.libraries.size(); ++need) {
    const std::string& name = binary.libraries[need].name;
    if (graph.links[object][need].resolution == Resolution::package && !name.contains(".framework/"))
      refusals.push_back({"moved-library",
                          text("it links {}, which is no longer there once each binary is a framework", name),
                          Mitigation::build_may_mend_it});
  }
}

}  // namespace

std::vector<Refusal> dyld_refusals(const LoadGraph& graph, int object) {
  const std::vector<Object>& objects = graph.installation->objects();
  std::vector<Refusal> refusals = HeaderChecks(*objects[object].binary).run();
  for (const Link& link : graph.links[object]) {
    if (link.target >= 0 && objects[link.target].binary->macho()->is_bundle)
      refusals.push_back(
          {"links-bundle", text("it links {}, which is a bundle and not a dylib", objects[link.target].node->name)});
  }
  if (graph.installation->platform.os == Os::ios) add_ios_refusals(graph, object, refusals);
  return refusals;
}

}  // namespace wheelgate
