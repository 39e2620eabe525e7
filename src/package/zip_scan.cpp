// Zips as containers: wheels, jars and plain zips, whose entries are the members, and .conda, which is a stored zip
// of info-STEM.tar.zst (the metadata), pkg-STEM.tar.zst (the files) and metadata.json.

#include <algorithm>
#include <iterator>
#include <memory>
#include <mutex>
#include <unordered_map>

#include "archive/zip.h"
#include "base/limits.h"
#include "base/text.h"
#include "package/containers.h"

namespace wheelgate {
namespace {

Zip open_zip(const Source& source, const ScanOptions& options, Package& package) {
  Zip zip = read_zip_directory(source);
  if (!options.metadata_only && options.only.empty()) check_zip_layout(source, zip);
  for (Flaw& flaw : zip.flaws) flaw.file = member_path(flaw.file);
  package.flaws = std::move(zip.flaws);
  return zip;
}

enum class UnixType : uint32_t { directory = 04, link = 012 };
UnixType type_of(const ZipEntry& entry) { return UnixType{entry.unix_mode.value_or(0) >> 12 & 017}; }

bool is_link(const ZipEntry& entry) { return type_of(entry) == UnixType::link && entry.size <= 4096; }

// Windows PowerShell and the .NET Framework write backslashes, which unzip, 7-Zip and bsdtar take for slashes.
bool has_backslashes(const ZipEntry& entry) {
  return entry.is_from_windows && entry.name.contains('\\') && !entry.name.contains('/');
}

// Installers of wheels go by the name alone, and write a link as a file that holds the target's name.
Member describe(const ZipEntry& entry, bool is_wheel) {
  const std::string name = !is_wheel && has_backslashes(entry) ? replace_all(entry.name, "\\", "/") : entry.name;
  Member member{.path = member_path(name), .size = entry.size};
  if (entry.unix_mode) member.mode = *entry.unix_mode & 07777;
  if (name.ends_with('/') || (!is_wheel && entry.size == 0 && type_of(entry) == UnixType::directory)) {
    member.type = MemberType::directory;
  } else if (!is_wheel && is_link(entry)) {
    member.type = MemberType::symlink;
  }
  return member;
}

std::unordered_map<std::string, const ZipEntry*> index_by_path(const Zip& zip) {
  std::unordered_map<std::string, const ZipEntry*> by_path;
  for (const ZipEntry& entry : zip.entries) by_path[member_path(entry.name)] = &entry;
  return by_path;
}

// A later version of the format could keep its files anywhere.
void check_format_version(const Source& source, const ZipEntry& entry) {
  enforce(Limit::header_size, entry.size, "its size");
  const Tree document = parse_json(read_whole(open_zip_entry(source, entry)));
  const Tree& version = document["conda_pkg_format_version"];
  if (version && version.scalar() != "2") {
    fail(ErrorKind::unsupported, "version {} of the .conda format is not supported", version.scalar());
  }
}

const ZipEntry& find_component(const Zip& zip, std::string_view prefix) {
  const auto is_it = [&](const ZipEntry& entry) {
    return entry.name.starts_with(prefix) && entry.name.ends_with(".tar.zst");
  };
  const auto count = std::ranges::count_if(zip.entries, is_it);
  if (count != 1) malformed("is not a conda package: it has {} entries named {}*.tar.zst", count, prefix);
  return *std::ranges::find_if(zip.entries, is_it);
}

}  // namespace

Reopen scan_zip(const Source& source, Scanner& scanner, Package& package) {
  const auto zip = std::make_shared<const Zip>(open_zip(source, scanner.options(), package));
  package.members.reserve(zip->entries.size());
  const bool is_wheel = package.format == PackageFormat::wheel;
  for (const ZipEntry& entry : zip->entries) scanner.admit(package.members.emplace_back(describe(entry, is_wheel)));
  if (const auto odd = std::ranges::find_if(zip->entries, has_backslashes); odd != zip->entries.end() && !is_wheel) {
    package.flaws.push_back({Flaw::Kind::ambiguous, "", "backslashes", text("names are written like {}", odd->name)});
  }
  std::vector<PackingCurve> curves(scanner.plan().measure_sizes ? zip->entries.size() : 0);
  scan_files(package.members, scanner, [&](size_t index) -> Reader {
    const ZipEntry& entry = zip->entries[index];
    Member& member = package.members[index];
    // RECORD is large, and of no use without the files.
    const bool is_declaration = is_metadata(member.path) && base_name(member.path) != "RECORD";
    if (scanner.options().metadata_only && !is_declaration) return nullptr;
    if (is_link(entry)) member.link_target = read_whole(open_zip_entry(source, entry));
    if (member.type == MemberType::directory && entry.size > 0) malformed("a folder's entry holds data");
    if (member.type == MemberType::directory) read_whole(open_zip_entry(source, entry));
    if (member.type != MemberType::file) return nullptr;
    return open_zip_entry(source, entry, curves.empty() ? nullptr : &curves[index]);
  });
  for (size_t index = 0; index < curves.size(); ++index) {
    Packing packing{.size = zip->entries[index].packed_size};
    if (!package.members[index].binaries.empty())
      packing.curve = std::make_shared<const PackingCurve>(std::move(curves[index]));
    package.members[index].packing = std::make_shared<const Packing>(std::move(packing));
  }
  std::erase_if(package.members, [](const Member& member) {
    return member.path.empty() && member.type == MemberType::directory && !member.problem;
  });

  // Hardly any wheel has a hash other than SHA-256, for which a member is read again.
  struct Index {
    std::once_flag once;
    std::unordered_map<std::string, const ZipEntry*> by_path;
  };
  return [&source, zip, index = std::make_shared<Index>()](const std::string& path) {
    std::call_once(index->once, [&] { index->by_path = index_by_path(*zip); });
    return open_zip_entry(source, *index->by_path.at(path));
  };
}

std::vector<std::string> scan_conda_zip(const Source& source, Scanner& scanner, Package& package) {
  const Zip zip = open_zip(source, scanner.options(), package);
  const ZipEntry& info = find_component(zip, "info-");
  const ZipEntry& files = find_component(zip, "pkg-");
  if (zip.entries.size() > 3) fail(ErrorKind::unsupported, "has {} entries, where a .conda has 3", zip.entries.size());
  for (const ZipEntry& entry : zip.entries) {
    if (scanner.options().metadata_only && &entry != &info) continue;
    const auto open = [&] { return open_zip_entry(source, entry); };
    try {
      if (&entry == &info || &entry == &files) {
        std::ranges::move(scan_tar(Codec::zstd, open, scanner), std::back_inserter(package.members));
      } else if (entry.name == "metadata.json") {
        check_format_version(source, entry);
      } else {
        fail(ErrorKind::unsupported, "a .conda has no such entry");
      }
    } catch (const Error& error) {
      fail(error.kind(), "in {}: {}", entry.name, error.what());
    }
  }
  return {info.name, files.name};
}

}  // namespace wheelgate
