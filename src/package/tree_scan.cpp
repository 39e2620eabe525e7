#include <algorithm>
#include <filesystem>
#include <memory>

#include "package/containers.h"
#include "platform/host.h"

namespace wheelgate {
namespace {

namespace fs = std::filesystem;

Member describe(const fs::directory_entry& entry, std::string path) {
  const fs::file_status status = entry.symlink_status();
  Member member{.path = std::move(path)};
  if (has_file_modes) member.mode = static_cast<uint32_t>(status.permissions()) & 07777;
  if (fs::is_regular_file(status)) {
    member.size = entry.file_size();
  } else if (fs::is_symlink(status)) {
    member.type = MemberType::symlink;
    member.link_target = fs::read_symlink(entry).generic_string();
  } else {
    member.type = fs::is_directory(status) ? MemberType::directory : MemberType::special;
  }
  return member;
}

void list_folder(const std::string& root, const std::string& prefix, Scanner& scanner, std::vector<Member>& members) {
  for (const fs::directory_entry& entry : fs::directory_iterator(root + prefix)) {
    scanner.admit(members.emplace_back(describe(entry, prefix + entry.path().filename().string())));
  }
}

std::vector<Member> list_tree(const std::string& root, const std::vector<std::string>& left_out, Scanner& scanner) {
  std::vector<Member> members;
  try {
    list_folder(root, "", scanner, members);
    std::erase_if(members, [&](const Member& member) { return std::ranges::contains(left_out, member.path); });
    for (size_t i = 0; i < members.size(); ++i) {
      if (members[i].type == MemberType::directory) list_folder(root, members[i].path + '/', scanner, members);
    }
  } catch (const fs::filesystem_error& error) {
    fail(ErrorKind::io, "{} cannot be read: {}", error.path1().generic_string(), cause_of(error.code()));
  }
  std::ranges::sort(members, {}, &Member::path);
  return members;
}

Reader open_file(const std::string& path, std::optional<uint64_t> listed_size = {}) {
  auto file = std::make_unique<const FileSource>(path);
  if (listed_size && file->size() != *listed_size) fail(ErrorKind::io, "changed while the folder was being read");
  Reader data = range_reader(*file, 0, file->size());
  return [path, file = std::move(file), data = std::move(data)](std::span<char> buffer) mutable {
    try {
      const size_t count = data(buffer);
      if (count == 0) file->expect_unchanged(path);
      return count;
    } catch (const Error& error) {
      fail(error.kind(), "{} {}", path, error.what());
    }
  };
}

}  // namespace

Reopen scan_tree(const std::string& root, const std::vector<std::string>& left_out, Scanner& scanner,
                 Package& package) {
  const std::string prefix = root + '/';
  package.members = list_tree(prefix, left_out, scanner);
  scan_files(package.members, scanner, [&](size_t index) -> Reader {
    Member& member = package.members[index];
    if (member.type != MemberType::file) return nullptr;
    try {
      return open_file(prefix + member.path, member.size);
    } catch (const Error& error) {
      member.problem = {Problem::Stage::archive, error.kind(), error.what()};
      return nullptr;
    }
  });
  return [prefix](const std::string& path) { return open_file(prefix + path); };
}

}  // namespace wheelgate
