// Zips as containers: wheels, jars and plain zips, whose entries are the members, and .conda, which is a stored zip
// of info-STEM.tar.zst (the metadata), pkg-STEM.tar.zst (the files) and metadata.json.

#include <algorithm>
#include <iterator>
#include <memory>
#include <unordered_map>

#include <sys/stat.h>

#include "archive/zip.h"
#include "base/limits.h"
#include "base/text.h"
#include "package/containers.h"

namespace wheelgate {
namespace {

Zip open_zip(const Source& source, const ScanOptions& options, Package& package) {
  Zip zip = read_zip_directory(source);
  if (!options.metadata_only) check_zip_layout(source, zip);
  for (Flaw& flaw : zip.flaws) flaw.file = member_path(flaw.file);
  package.flaws = std::move(zip.flaws);
  return zip;
}

std::string read_whole(Reader reader) {
  std::string whole;
  Chunks chunks = chunks_of(std::move(reader));
  for (std::string_view chunk = chunks(); !chunk.empty(); chunk = chunks()) whole += chunk;
  return whole;
}

bool is_link(const ZipEntry& entry) { return S_ISLNK(entry.unix_mode.value_or(0)) && entry.size <= 4096; }

// Installers of wheels go by the name alone, and write a link as a file that holds the target's name.
Member describe(const ZipEntry& entry, bool is_wheel) {
  Member member{.path = member_path(entry.name), .size = entry.size};
  if (entry.unix_mode) member.mode = *entry.unix_mode & 07777;
  if (entry.name.ends_with('/') || (!is_wheel && entry.size == 0 && S_ISDIR(entry.unix_mode.value_or(0)))) {
    member.type = MemberType::directory;
  } else if (!is_wheel && is_link(entry)) {
    member.type = MemberType::symlink;
  }
  return member;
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
  for (const ZipEntry& entry : zip->entries) {
    scanner.admit(package.members.emplace_back(describe(entry, package.format == PackageFormat::wheel)));
  }
  scan_files(package.members, scanner, [&](size_t index) -> Reader {
    const ZipEntry& entry = zip->entries[index];
    Member& member = package.members[index];
    // RECORD is large, and of no use without the files.
    const bool is_declaration = is_metadata(member.path) && base_name(member.path) != "RECORD";
    if (scanner.options().metadata_only && !is_declaration) return nullptr;
    if (is_link(entry)) member.link_target = read_whole(open_zip_entry(source, entry));
    if (member.type == MemberType::directory && entry.size > 0) malformed("a folder's entry holds data");
    // Even a folder's entry is opened, for the damage to its header.
    Reader data = open_zip_entry(source, entry);
    return member.type == MemberType::file ? std::move(data) : nullptr;
  });
  std::erase_if(package.members, [](const Member& member) {
    return member.path.empty() && member.type == MemberType::directory && !member.problem;
  });

  std::unordered_map<std::string, const ZipEntry*> by_path;
  for (const ZipEntry& entry : zip->entries) by_path[member_path(entry.name)] = &entry;
  return [&source, zip, by_path = std::move(by_path)](const std::string& path) {
    return open_zip_entry(source, *by_path.at(path));
  };
}

void scan_conda_zip(const Source& source, Scanner& scanner, Package& package) {
  const Zip zip = open_zip(source, scanner.options(), package);
  const ZipEntry& info = find_component(zip, "info-");
  const ZipEntry& files = find_component(zip, "pkg-");
  for (const ZipEntry& entry : zip.entries) {
    if (scanner.options().metadata_only && &entry != &info) continue;
    const auto open = [&] { return open_zip_entry(source, entry); };
    try {
      if (&entry == &info || &entry == &files) {
        std::ranges::move(scan_tar(Codec::zstd, open, scanner), std::back_inserter(package.members));
      } else {
        enforce(Limit::metadata_size, entry.size, "its size");
        scanner.admit({.path = entry.name, .size = entry.size});
        read_whole(open());
      }
    } catch (const Error& error) {
      fail(error.kind(), "in {}: {}", entry.name, error.what());
    }
  }
}

}  // namespace wheelgate
