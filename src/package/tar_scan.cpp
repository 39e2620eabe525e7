#include <map>
#include <set>
#include <unordered_map>

#include "archive/meter.h"
#include "archive/tar.h"
#include "base/limits.h"
#include "base/parallel.h"
#include "base/text.h"
#include "package/containers.h"

namespace wheelgate {
namespace {

// The index of each hard link, and that of the file that has its data.
using Links = std::map<size_t, size_t>;

Links find_links(const std::vector<Member>& members) {
  Links links;
  std::unordered_map<std::string_view, size_t> files;
  for (size_t index = 0; index < members.size(); ++index) {
    const Member& member = members[index];
    if (member.type != MemberType::hardlink) {
      files[member.path] = index;
    } else if (const auto target = files.find(member_path(member.link_target)); target != files.end()) {
      files[member.path] = links[index] = target->second;
    }
  }
  return links;
}

ScanPlan for_any_path(ScanPlan plan) {
  for (Probe& probe : plan.strings) probe.files = {};
  for (Probe& probe : plan.symbols) probe.files = {};
  plan.texts = {Probe{}};
  return plan;
}

// A file's data comes before the names of its hard links are known. In the rare case that the plan asks more of such
// a name than of the first, the file is read again.
void rescan_for_links(std::vector<Member>& members, const Links& links, const std::function<Chunks()>& open,
                      Scanner& scanner) {
  std::set<size_t> wanted;
  for (const auto& [link, target] : links) {
    if (scanner.would_keep_more(members[target], members[link].path)) wanted.insert(target);
  }
  if (wanted.empty()) return;
  const ScanPlan plan = for_any_path(scanner.plan());
  Scanner wider(plan, scanner.options(), scanner.packed_size());
  size_t index = 0;
  read_tar(open(), EndMark::optional, [&](Member entry, uint64_t /*offset*/, Chunks& data) {
    if (wanted.contains(index)) {
      entry.path = member_path(entry.path);
      wider.scan(entry, data);
      members[index] = std::move(entry);
    }
    ++index;
  });
}

// Each member is also charged for its header, and for the padding before that.
void add_packing(std::vector<Member>& members, std::span<const uint64_t> offsets,
                 const std::shared_ptr<const PackingCurve>& curve) {
  uint64_t passed = 0;
  for (size_t index = 0; index < members.size(); ++index) {
    Member& member = members[index];
    if (member.type != MemberType::file) continue;
    // A sparse file takes less of the tar than its size.
    const uint64_t end =
        std::min(offsets[index] + member.size, index + 1 < offsets.size() ? offsets[index + 1] : UINT64_MAX);
    const bool has_parts = !member.binaries.empty() && end == offsets[index] + member.size;
    member.packing =
        std::make_shared<const Packing>(Packing{.size = curve->packed_between(std::exchange(passed, end), end),
                                                .is_shared = true,
                                                .curve = has_parts ? curve : nullptr,
                                                .offset = offsets[index]});
  }
}

// The members of a tar. A large one is examined beside those that follow it, so that the stream need not stand still.
class TarMembers {
 public:
  void add(Member entry, Chunks& data, Scanner& scanner) {
    const bool is_read = entry.type == MemberType::file && scanner.options().wants(entry);
    if (!is_read || entry.size <= Spool::memory_size) {
      if (is_read) scanner.scan(entry, data);
      members_.push_back(std::move(entry));
      return;
    }
    auto large = std::make_unique<Member>(std::move(entry));
    std::function<void()> rest = scanner.take_in(*large, data);
    wait();
    large_ = std::move(large);
    place_ = members_.size();
    members_.emplace_back();
    task_.emplace(std::move(rest));
  }

  std::vector<Member> finish() && {
    wait();
    return std::move(members_);
  }

 private:
  void wait() {
    if (!task_) return;
    task_->wait();
    task_.reset();
    members_[place_] = std::move(*large_);
  }

  std::vector<Member> members_;
  std::unique_ptr<Member> large_;
  size_t place_ = 0;
  std::optional<Task> task_;  // last, so that it ends before what it uses
};

}  // namespace

Chunks unpack_tar(Codec codec, Reader packed, const Scanner& scanner, PackingCurve* curve) {
  // Headers and padding can be a bomb as well as files can.
  Reader counted = [&scanner, tar = decompress_and_measure(codec, std::move(packed), scanner.packed_size(), curve),
                    size = uint64_t{0}](std::span<char> buffer) mutable {
    const size_t count = tar(buffer);
    enforce_unpacked_size(size += count, scanner.packed_size());
    return count;
  };
  // bzip2's decoder works ahead by itself.
  return codec == Codec::bzip2 ? chunks_of(std::move(counted)) : chunks_read_ahead(std::move(counted));
}

std::vector<Member> scan_tar(Codec codec, const std::function<Reader()>& open, Scanner& scanner, EndMark end_mark,
                             std::vector<Flaw>* flaws) {
  const auto open_tar = [&] { return unpack_tar(codec, open(), scanner); };
  TarMembers read;
  uint64_t names = 0;
  const auto curve = scanner.plan().measure_sizes ? std::make_shared<PackingCurve>() : nullptr;
  std::vector<uint64_t> offsets;
  Chunks tar = unpack_tar(codec, open(), scanner, curve.get());
  const auto found = read_tar(std::move(tar), end_mark, [&](Member entry, uint64_t offset, Chunks& data) {
    if (curve) offsets.push_back(offset);
    entry.path = member_path(entry.path);
    scanner.admit(entry);
    // The counterpart of a zip's directory.
    enforce(Limit::metadata_size, names += entry.path.size() + entry.link_target.size(), "the size of all names");
    read.add(std::move(entry), data, scanner);
  });
  std::vector<Member> members = std::move(read).finish();
  if (flaws != nullptr) flaws->append_range(found);

  const Links links = find_links(members);
  rescan_for_links(members, links, open_tar, scanner);
  if (curve) add_packing(members, offsets, curve);
  for (const auto& [link, target] : links) {
    // Each copy takes memory, so each counts as a file of that size would.
    scanner.admit_size(members[target].size);
    if (members[target].text) scanner.admit_text(members[target].size);
    scanner.admit_text(members[target].head.size());
    std::string path = std::move(members[link].path);
    members[link] = members[target];
    members[link].path = std::move(path);
    members[link].type = MemberType::hardlink;
    members[link].link_target = members[target].path;
    scanner.scan_copy(members[link]);
  }
  for (Member& member : members) {
    if (member.type != MemberType::hardlink || member.content != Content::none) continue;
    member.problem = {.message = text("it is a hard link to {}, which does not come before it", member.link_target)};
  }
  std::erase_if(members,
                [](const Member& member) { return member.path.empty() && member.type == MemberType::directory; });
  return members;
}

}  // namespace wheelgate
