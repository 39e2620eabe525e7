// The linker puts the GPU containers of all source files into one section, one after another, with zeros between
// them for alignment. Only their headers are read.

#include "binary/gpu.h"

#include <algorithm>
#include <array>
#include <map>

#include "base/search.h"
#include "base/text.h"

namespace wheelgate {
namespace {

constexpr ptrdiff_t faults_shown = 16;  // of each kind
// Touching a header maps the pages around it too, so a walk would come to hold most of the section.
constexpr uint64_t bytes_between_releases = 8 << 20;

uint64_t read_container(Bytes rest, const AddImage& add, Budget& budget) {
  if (rest.starts_with(cuda_fatbin_magic)) return read_cuda_fatbin(rest, add, budget);
  if (rest.starts_with(offload_bundle_magic)) return read_offload_bundle(rest, add, budget);
  if (rest.starts_with(compressed_bundle_magic)) return read_compressed_bundle(rest, add, budget);
  fail(ErrorKind::unsupported, "it starts with {:#010x}, which is neither a CUDA fatbin nor a HIP bundle",
       std::byteswap(rest.slice(0, 4, "its header").u32(0)));
}

class Walker {
 public:
  Walker(std::string_view slice, const Request& request, Binary& binary)
      : slice_(slice), request_(request), binary_(binary) {}

  // Nothing says where the next container starts after a damaged one, so the walk ends there.
  void walk(const Section& section) {
    const std::string_view bytes = slice_.substr(section.offset, section.size);
    released_ = section.offset;
    const Bytes guarded = Bytes(bytes).guarded_by(request_.omitted());
    for (uint64_t at = 0; (at += guarded.from(at).leading_zeros()) < bytes.size();) {
      try {
        at += add_container(guarded.from(at), section, section.offset + at);
      } catch (const Error& error) {
        if (error.kind() == ErrorKind::limit) throw;
        const bool is_damaged = error.kind() == ErrorKind::malformed;
        add_fault(is_damaged ? GpuFault::Kind::damaged : GpuFault::Kind::unknown, section, section.offset + at,
                  error.what());
        break;
      }
    }
    request_.release(bytes);
  }

  void add_fault(GpuFault::Kind kind, const Section& section, uint64_t offset, std::string message) {
    if (std::ranges::count(binary_.gpu_faults, kind, &GpuFault::kind) == faults_shown) return;
    binary_.gpu_faults.push_back({kind, section.name.empty() ? "a segment" : section.name, offset, std::move(message)});
  }

 private:
  using Key = std::tuple<GpuImage::Kind, std::string, bool>;

  uint64_t add_container(Bytes rest, const Section& section, uint64_t offset) {
    Budget& budget = request_.budget();
    budget.spend(4 * entry_cost + section.name.size());
    std::map<Key, uint64_t> sizes;
    const auto add = [&](GpuImage image, uint64_t position) {
      if (request_.wants_extents() && image.kind != GpuImage::Kind::other) {
        budget.hold(2 * sizeof(FileExtent) + image.arch.size());
        binary_.extents.push_back({offset + position, image.size, image});
      }
      sizes[{image.kind, std::move(image.arch), image.is_empty}] += image.size;
      budget.spend(8 * entry_cost + sizes.size());
      release_up_to(offset + position);
    };
    const uint64_t size = read_container(rest, add, budget);
    release_up_to(offset + size);
    for (const auto& [key, bytes] : sizes) {
      const auto& [kind, what, is_empty] = key;
      if (kind != GpuImage::Kind::other) continue;
      add_fault(GpuFault::Kind::unknown, section, offset, text("it holds {}, which is not read", what));
    }
    if (!sizes.empty()) merge(sizes, offset, section.name.starts_with("__nv_rel"));
    return size;
  }

  void merge(const std::map<Key, uint64_t>& sizes, uint64_t offset, bool is_relocatable) {
    std::pair<bool, std::vector<Key>> choice{is_relocatable, {}};
    for (const auto& [key, size] : sizes) choice.second.push_back(key);
    const auto [found, is_new] = choices_.try_emplace(std::move(choice), binary_.gpu_code.size());
    if (is_new) {
      // Each architecture will be tried against each sort of container.
      images_ += sizes.size();
      request_.budget().spend(4 * sizes.size() * images_);
      binary_.gpu_code.push_back({.first_offset = offset, .is_relocatable = is_relocatable});
      for (const auto& [kind, arch, is_empty] : found->first.second) {
        request_.budget().hold(2 * (entry_cost + arch.size()));
        binary_.gpu_code.back().images.push_back({.kind = kind, .arch = arch, .is_empty = is_empty});
      }
    }
    GpuContainers& containers = binary_.gpu_code[found->second];
    ++containers.count;
    for (GpuImage& image : containers.images) image.size += sizes.at({image.kind, image.arch, image.is_empty});
  }

  void release_up_to(uint64_t offset) {
    if (offset < released_ + bytes_between_releases) return;
    request_.release(slice_.substr(released_, offset - released_));
    released_ = offset;
  }

  std::string_view slice_;
  const Request& request_;
  Binary& binary_;
  std::map<std::pair<bool, std::vector<Key>>, size_t> choices_;
  uint64_t images_ = 0;
  uint64_t released_ = 0;
};

// For what an ELF file loads and does not list.
bool may_hold_gpu_code(std::string_view slice, const Section& section, const Request& request) {
  if (section.role != Section::Role::data || section.size == 0) return false;
  using namespace std::string_view_literals;
  const std::string_view bytes = slice.substr(section.offset, section.size);
  const std::array starts{"\x50\xed\x55\xba\1\0\x10\0"sv, offload_bundle_magic, "CCOB\1\0"sv, "CCOB\2\0"sv,
                          "CCOB\3\0"sv};
  // Window by window, so that a large file is never in memory at once.
  constexpr size_t window_size = 1 << 20;
  for (size_t at = 0; at < bytes.size(); at += window_size) {
    const std::string_view window = bytes.substr(at, window_size + offload_bundle_magic.size());
    const bool is_found =
        std::ranges::any_of(starts, [&](std::string_view start) { return has_needle(window, start); });
    request.release(window);
    if (is_found) return true;
  }
  return false;
}

}  // namespace

Reader reader_of(Bytes bytes) {
  return [bytes](std::span<char> buffer) mutable {
    constexpr uint64_t page_size = 4096;
    const auto count = std::min<uint64_t>({buffer.size(), page_size, bytes.size()});
    const Bytes part = bytes.slice(0, count);
    bytes = bytes.from(count);
    return part.view().copy(buffer.data(), count);
  };
}

std::string next_bytes(Reader& reader, uint64_t count) {
  std::string bytes(count, '\0');
  for (size_t filled = 0; filled < count;) {
    const size_t read = reader(std::span(bytes).subspan(filled));
    if (read == 0) malformed("its contents are cut short");
    filled += read;
  }
  return bytes;
}

void read_gpu_code(std::string_view slice, const Request& request, Binary& binary) {
  Walker walker(slice, request, binary);
  uint64_t total = 0;
  for (const Section& section : binary.sections) {
    if (section.name == ".rocm_kpack_ref") {
      walker.add_fault(GpuFault::Kind::foreign, section, section.offset, "its code is in .kpack files");
    }
    if (section.name.empty() && may_hold_gpu_code(slice, section, request)) {
      walker.add_fault(GpuFault::Kind::unknown, section, section.offset, "no section header says where its code is");
    }
    if (section.role != Section::Role::gpu || section.size == 0) continue;
    total += section.size;
    if (total > slice.size()) malformed("its GPU sections overlap");
    if (section.name.contains("nv_") || section.name.starts_with(".hip_fat")) {
      walker.walk(section);
    } else {
      walker.add_fault(GpuFault::Kind::foreign, section, section.offset, "SYCL, OpenMP or unlinked code is not read");
    }
  }
}

}  // namespace wheelgate
