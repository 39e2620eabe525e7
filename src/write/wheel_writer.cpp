#include "write/wheel_writer.h"

#include <utility>

#include "base/hash.h"
#include "base/parallel.h"
#include "base/text.h"
#include "model/site_path.h"
#include "model/tag.h"
#include "package/containers.h"
#include "syntax/python_summary.h"
#include "write/binary_rewrite.h"
#include "write/python_code.h"
#include "write/zip_writer.h"

namespace wheelgate {
namespace {

constexpr uint16_t stored = 0, deflated = 8;

// Installers look at no other bit of a mode.
uint32_t file_mode(bool is_executable) { return is_executable ? 0100755 : 0100644; }
bool is_executable(const ZipEntry& entry) { return (entry.unix_mode.value_or(0) & 0111) != 0; }

std::string csv_field(const std::string& value) {
  return value.find_first_of(",\"\r\n") == std::string::npos ? value : '"' + replace_all(value, "\"", "\"\"") + '"';
}

// The new tags take the place of the first old one.
std::string with_tags(std::string_view wheel_file, const std::vector<Tag>& tags) {
  std::string lines;
  for (const Tag& tag : tags) lines += text("Tag: {}\n", to_string(tag));
  std::string result;
  for (const std::string_view line : split_lines(wheel_file)) {
    const bool is_tag = lower(line).starts_with("tag:");
    if (is_tag || line.empty()) result += std::exchange(lines, "");
    if (!is_tag) result += text("{}\n", line);
  }
  return result + lines;
}

std::unique_ptr<Spool> unpacked(const Source& wheel, const ZipEntry& entry) {
  auto file = std::make_unique<Spool>(entry.size, false);
  Chunks chunks = chunks_of(open_zip_entry(wheel, entry), entry.size);
  for (std::string_view chunk = chunks(); !chunk.empty(); chunk = chunks()) file->append(chunk);
  return file;
}

void naming(const std::string& file, const std::function<void()>& work) {
  try {
    work();
  } catch (const Error& error) {
    fail(error.kind(), "{}: {}", file, error.what());
  }
}

}  // namespace

WheelWriter::WheelWriter(const Source& wheel, Package package, int level)
    : wheel_(wheel),
      package_(std::move(package)),
      dist_info_(package_.wheel ? package_.wheel->dist_info : ""),
      deflater_(level) {
  Zip zip = read_zip_directory(wheel);
  check_zip_layout(wheel, zip);
  for (ZipEntry& entry : zip.entries) old_entries_[member_path(entry.name)] = std::move(entry);
  for (const Member& member : package_.members) {
    // RECORD is written anew, and its signatures would no longer match it.
    const std::string record = dist_info_ + "/RECORD";
    if (member.path == record || member.path == record + ".jws" || member.path == record + ".p7s") continue;
    const ZipEntry& old = old_entry(member.path);
    Entry& entry = entries_[member.path] = {.zip = old, .sha256 = member.sha256, .is_copied = true};
    const bool is_folder = member.type == MemberType::directory;
    entry.zip.name = member.path + (is_folder ? "/" : "");
    entry.zip.unix_mode = is_folder ? 040755 : file_mode(is_executable(old));
    if (old.size == 0) {
      entry.zip.method = stored;
    } else {
      entry.pieces = {{old.data_offset.value_or(0), old.packed_size}};
    }
  }
}

const ZipEntry& WheelWriter::old_entry(const std::string& path) const {
  const auto found = old_entries_.find(path);
  if (found == old_entries_.end()) fail(ErrorKind::io, "the wheel was changed while it was being repaired");
  return found->second;
}

std::string WheelWriter::old_content(const std::string& path) const {
  return read_whole(open_zip_entry(wheel_, old_entry(path)));
}

void WheelWriter::put(const std::string& path, std::string_view content, bool is_executable, const Release& release) {
  Deflated packed = deflater_.deflate(content, release);
  const bool is_ascii = std::ranges::all_of(path, [](uint8_t c) { return c < 128; });
  ZipEntry zip{.name = path,
               .flags = !is_ascii && is_utf8(path) ? ZipEntry::utf8_name : uint16_t{0},
               .method = deflated,
               .crc = packed.crc,
               .size = packed.size,
               .unix_mode = file_mode(is_executable)};
  const std::scoped_lock lock(mutex_);
  entries_[path] = {std::move(zip), packed.sha256, std::move(packed.pieces)};
}

Member WheelWriter::put_binary(const PlannedBinary& planned, const ScanPlan& scan) {
  RewrittenBinary result;
  bool can_run = planned.is_bundled || planned.path != planned.source;
  if (planned.is_bundled) {
    InputFile file(planned.source);
    result = rewrite_binary(file.map(), [&](std::string_view /*stretch*/) { file.release_pages(); }, planned, scan);
  } else {
    const ZipEntry& old = old_entry(planned.source);
    const std::unique_ptr<Spool> file = unpacked(wheel_, old);
    result = rewrite_binary(file->view(), release_of(*file), planned, scan);
    can_run |= is_executable(old);
  }
  put(planned.path, result.file->view(), can_run, release_of(*result.file));
  if (const std::scoped_lock lock(mutex_); result.unconfirmed) unconfirmed_[planned.path] = *result.unconfirmed;
  return {.path = planned.path, .content = Content::binary, .binaries = std::move(result.slices)};
}

Member WheelWriter::put_python(const std::string& path, const std::string& source, bool is_executable) {
  put(path, source, is_executable);
  return {.path = path,
          .content = Content::text,
          .python = std::make_shared<const PythonSummary>(summarize_python(source))};
}

void WheelWriter::replace_members(std::vector<Member> members) {
  for (Member& member : members) {
    const Entry& entry = entries_.at(member.path);
    member.size = entry.zip.size;
    member.sha256 = entry.sha256;
  }
  std::erase_if(package_.members, [&](const Member& member) {
    const auto entry = entries_.find(member.path);
    return entry != entries_.end() && !entry->second.is_copied;
  });
  std::ranges::move(members, std::back_inserter(package_.members));
  settle_members(package_);
  assign_site_paths(package_);
}

void WheelWriter::apply(const RepairPlan& plan, const ScanPlan& scan) {
  std::vector<Member> members(plan.binaries.size());
  parallel_for(members.size(), [&](size_t index) {
    naming(plan.binaries[index].source, [&] { members[index] = put_binary(plan.binaries[index], scan); });
  });
  for (const DllHook& hook : plan.hooks) {
    naming(hook.member,
           [&] { members.push_back(put_python(hook.member, with_dll_hook(old_content(hook.member), hook), false)); });
  }
  for (const ProgramLauncher& launcher : plan.launchers)
    members.push_back(put_python(launcher.member, launcher_script(launcher), true));
  replace_members(std::move(members));
  package_.file = plan.file;
  package_.platforms = plan.platforms;
  const std::string wheel_file = dist_info_ + "/WHEEL";
  put(wheel_file, with_tags(old_content(wheel_file), expand_tags(package_.pythons, package_.abis, plan.platforms)));
}

void WheelWriter::recompress(const std::string& path) {
  const ZipEntry& old = old_entry(path);
  const std::unique_ptr<Spool> file = unpacked(wheel_, old);
  put(path, file->view(), is_executable(old), release_of(*file));
}

// The wheel format asks for .dist-info at the end.
std::vector<const WheelWriter::Entry*> WheelWriter::in_order() const {
  std::vector<const Entry*> order;
  order.reserve(entries_.size());
  for (const auto& [path, entry] : entries_) order.push_back(&entry);
  const std::string folder = dist_info_ + '/';
  const std::string record = folder + "RECORD";
  std::ranges::stable_sort(order, {}, [&](const Entry* entry) {
    return std::pair(entry->zip.name.starts_with(folder), entry->zip.name == record);
  });
  return order;
}

void WheelWriter::finish(uint64_t time, const ByteSink& sink) {
  // PyPI takes no other methods.
  std::vector<std::string> odd;
  for (const auto& [path, entry] : entries_) {
    if (entry.zip.method != stored && entry.zip.method != deflated) odd.push_back(path);
  }
  parallel_for(odd.size(), [&](size_t index) { recompress(odd[index]); });

  std::string record;
  for (const Entry* entry : in_order()) {
    if (entry->zip.name.ends_with('/')) continue;
    record += text("{},sha256={},{}\n", csv_field(entry->zip.name), to_base64(entry->sha256), entry->zip.size);
  }
  put(dist_info_ + "/RECORD", record + csv_field(dist_info_ + "/RECORD") + ",,\n");

  const FileSource packed(deflater_.file());
  ZipWriter zip(sink, time);
  for (const Entry* entry : in_order()) zip.add(entry->zip, entry->is_copied ? wheel_ : packed, entry->pieces);
  zip.finish();
}

}  // namespace wheelgate
