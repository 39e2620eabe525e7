#include "audit/build_machine.h"

#include <deque>
#include <filesystem>
#include <map>

#include "base/files.h"
#include "base/parallel.h"
#include "base/text.h"
#include "binary/read.h"
#include "platform/host.h"
#include "write/file_hash.h"

namespace wheelgate {
namespace {

namespace fs = std::filesystem;

// An absolute link inside a sysroot starts at the sysroot, and not at the host's root. Empty for a loop.
std::string real_path(const std::string& path, const std::string& sysroot) {
  const fs::path whole = fs::absolute(path);
  std::string real = whole.root_name().generic_string();
  std::deque<std::string> parts;
  const auto prepend = [&](const std::string& more) {
    const std::vector<std::string_view> added = split(more, '/');
    parts.insert(parts.begin(), added.begin(), added.end());
  };
  prepend(whole.relative_path().generic_string());
  for (int links = 0; !parts.empty();) {
    const std::string part = std::move(parts.front());
    parts.pop_front();
    if (part == "..") real = std::string(folder_name(real));
    if (part.empty() || part == "." || part == "..") continue;
    std::error_code is_no_link;
    const std::string target = fs::read_symlink(text("{}/{}", real, part), is_no_link).generic_string();
    if (is_no_link) {
      real += '/' + part;
      continue;
    }
    if (++links > 40) return "";
    if (target.starts_with('/')) real = text("{}/", real).starts_with(text("{}/", sysroot)) ? sysroot : "";
    prepend(target);
  }
  return real;
}

std::vector<std::string> names_in(const std::string& folder) {
  std::vector<std::string> names;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; !error && entry != end; entry.increment(error))
    names.push_back(entry->path().filename().generic_string());
  std::ranges::sort(names);
  return names;
}

// A linker script may have a library's name.
std::optional<MachineFile> read_library(const std::string& path, const ScanPlan& plan) try {
  if (std::error_code ignored; !fs::is_regular_file(path, ignored)) return std::nullopt;
  InputFile file(path);
  const std::string_view bytes = file.map();
  if (!may_be_code(bytes.substr(0, magic_size))) return std::nullopt;
  const Release release = [&](std::string_view /*stretch*/) { file.release_pages(); };
  Member member{.path = std::string(base_name(path)), .size = bytes.size()};
  Task hashing([&] { member.sha256 = sha256_of_mapped(bytes, release); });
  Code code = read_code(bytes, member.path, plan, release);
  hashing.wait();
  member.content = code.content;
  member.binaries = std::move(code.binaries);
  return MachineFile{path, std::move(member)};
} catch (const Error& error) {
  fail(error.kind(), "{}: {}", path, error.what());
}

Package loader_configuration_of(const std::string& sysroot) {
  Package image{.format = PackageFormat::image};
  const auto add = [&](const std::string& path) {
    const std::string real = real_path(text("{}/{}", sysroot, path), sysroot);
    if (std::error_code ignored; fs::is_regular_file(real, ignored))
      image.members.push_back({.path = path, .text = read_file(real)});
  };
  add("etc/ld.so.conf");
  for (const std::string& name : names_in(sysroot + "/etc/ld.so.conf.d")) add("etc/ld.so.conf.d/" + name);
  std::string musl = "none";
  for (const std::string& name : names_in(sysroot + "/etc")) {
    if (!name.starts_with("ld-musl-") || !name.ends_with(".path")) continue;
    add("etc/" + name);
    musl = name.substr(8, name.find('.') - 8);
  }
  image.members.push_back({.path = text("lib/ld-musl-{}.so.1", musl)});
  return image;
}

}  // namespace

BuildMachine open_build_machine(const std::string& sysroot, const ScanPlan& plan) {
  const auto files = std::make_shared<std::map<std::string, std::optional<MachineFile>>>();
  const auto find = [files, sysroot, &plan](const std::string& folder, std::string_view name, bool ignores_case) {
    std::string spelled(name);
    for (const std::string& candidate :
         ignores_case ? names_in(real_path(folder, sysroot)) : std::vector<std::string>()) {
      if (lower(candidate) == lower(name)) spelled = candidate;
      if (candidate == name) break;
    }
    const auto [file, is_new] = files->try_emplace(real_path(join_path(folder, spelled), sysroot));
    if (is_new) file->second = read_library(file->first, plan);
    const std::optional<MachineFile>& found = file->second;
    return found ? &*found : nullptr;
  };
  return {find, loader_configuration_of(sysroot)};
}

}  // namespace wheelgate
