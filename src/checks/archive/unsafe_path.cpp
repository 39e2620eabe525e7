#include <algorithm>
#include <map>
#include <unordered_map>

#include "base/effort.h"
#include "checks/archive/file_systems.h"
#include "checks/metadata/uv_limits.h"

namespace wheelgate {
namespace {

std::optional<Fault> leaves_package(const std::string& path) {
  if (path.empty()) return Fault{"empty-name", "a file has no name"};
  const std::string slashed = replace_all(path, "\\", "/");
  if (slashed.starts_with('/')) return Fault{"absolute-path", "the name starts at the root of the file system"};
  if (is_alpha(slashed[0]) && slashed.substr(1).starts_with(":/"))
    return Fault{"drive-letter", "the name starts with a drive"};
  if (std::ranges::contains(split(slashed, '/'), "..")) return Fault{"parent-folder", "the name has '..' in it"};
  return std::nullopt;
}

std::optional<Fault> unfit_for_windows(std::string_view name) {
  static const Pattern device(R"(re:(?i)^(con|prn|aux|nul|com[1-9]|lpt[1-9]) *(\.|$))");
  for (const char c : name) {
    if (c != '<' && c != '>' && c != ':' && c != '"' && c != '|' && c != '?' && c != '*') continue;
    return Fault{"windows-name", text("Windows allows no '{}' in a name", c)};
  }
  constexpr std::array<std::string_view, 6> starts{"con", "prn", "aux", "nul", "com", "lpt"};
  if (std::ranges::contains(starts, lower(name.substr(0, 3))) && device.matches(name))
    return Fault{"windows-name", text("on Windows, {} names a device", name)};
  if (name != "." && (name.ends_with('.') || name.ends_with(' '))) {
    return Fault{"windows-name", text("Windows drops the last character of '{}'", name), false};
  }
  return std::nullopt;
}

std::optional<Fault> unfit_for_systems(const Package& package, std::string_view path, const FileSystems& claims) {
  const bool is_windows_only = claims.windows && !claims.apple && !claims.others;
  if (path.contains('\\') && !package.is_unpacked && !is_windows_only) {
    return Fault{"backslash", "only Windows takes '\\' to separate folders", package.wheel.has_value()};
  }
  for (const std::string_view name : split(path, '/')) {
    if (name.size() > 255 && !is_windows_only) return Fault{"name-too-long", "file systems allow 255 bytes in a name"};
    if (std::optional<Fault> fault = claims.windows ? unfit_for_windows(name) : std::nullopt) return fault;
  }
  return std::nullopt;
}

std::optional<Fault> misplaced_in_data(const std::vector<std::string_view>& parts, bool is_folder) {
  constexpr std::array keys = {"purelib", "platlib", "scripts", "headers", "data"};
  if (is_folder && parts.size() == 1) return std::nullopt;
  if (parts.size() < (is_folder ? 2U : 3U) || !std::ranges::contains(keys, parts[1])) {
    return Fault{
        "unknown-data-folder",
        text(".data may hold only the folders purelib, platlib, scripts, headers and data; {} refuses the package",
             is_folder ? "uv" : "pip")};
  }
  if (parts[1] == "scripts" && parts.size() > (is_folder ? 2U : 3U))
    return Fault{"folder-in-scripts", "the scripts may not hold a folder; uv refuses the package"};
  const bool is_script = parts[1] == "scripts" || (parts.size() == 4 && parts[1] == "data" && parts[2] == "bin");
  if (is_script && !is_folder && is_reserved_script(parts.back(), ".exe"))
    return Fault{"reserved-script", "it would replace the interpreter; uv refuses the package"};
  return std::nullopt;
}

std::optional<Fault> misplaced_in_wheel(const Member& member, std::string_view dist_info) {
  if (member.type == MemberType::file && !member.link_target.empty()) {
    return Fault{"link-in-wheel", text("it is installed as a file that holds the text '{}'", member.link_target),
                 false};
  }
  const std::vector<std::string_view> parts = split(member.path, '/');
  const bool is_folder = member.type == MemberType::directory;
  if (parts[0] == dist_info && parts.size() > 2 && (parts[1] == "INSTALLER" || parts[1] == "REQUESTED"))
    return Fault{"file-and-folder", text("installers write a file named {} there; pip refuses the package", parts[1])};
  if (!parts[0].ends_with(".data")) return std::nullopt;
  // pip passes over a folder's entry, and uv looks only in the .data folder that is named like .dist-info.
  if (is_folder && parts[0].substr(0, parts[0].rfind('.')) != dist_info.substr(0, dist_info.rfind('.')))
    return std::nullopt;
  return misplaced_in_data(parts, is_folder);
}

// Follows a link as the kernel would, through the package's other links.
std::optional<Fault> bad_link(const Package& package, const Member& link) {
  constexpr int most_links = 40;
  // pip and uv refuse an sdist with such a link. Elsewhere the target may be meant.
  const bool is_sdist = package.format == PackageFormat::sdist;
  std::string place(folder_name(link.path));
  std::vector<std::string_view> pending{base_name(link.path)};
  for (int followed = 0; !pending.empty();) {
    const std::string_view name = pending.back();
    pending.pop_back();
    spend(150 + place.size());
    if (name.empty() || name == ".") continue;
    const std::string next =
        name == ".." ? std::string(folder_name(place)) : text("{}{}{}", place, place.empty() ? "" : "/", name);
    const Member* found = name == ".." ? nullptr : package.find(next);
    const bool is_link = found != nullptr && found->type == MemberType::symlink;
    if ((name == ".." && place.empty()) || (is_link && found->link_target.starts_with('/'))) {
      return Fault{"escaping-link", text("it points to {}, outside the package", link.link_target), is_sdist};
    }
    if (!is_link) {
      place = next;
      continue;
    }
    if (++followed > most_links) return Fault{"link-loop", "following it never ends", false};
    const std::vector<std::string_view> parts = split(found->link_target, '/');
    pending.insert(pending.end(), parts.rbegin(), parts.rend());
  }
  return std::nullopt;
}

// Null if no path leads through the member.
const Member* first_child(const Package& package, const Member& member) {
  // Those that start with its path follow it at once.
  const std::span later(&member + 1, package.members.data() + package.members.size());
  if (later.empty() || !later.front().path.starts_with(member.path)) return nullptr;
  const std::string folder = member.path + '/';
  const auto below = std::ranges::lower_bound(later, folder, {}, &Member::path);
  return below != later.end() && below->path.starts_with(folder) ? &*below : nullptr;
}

std::optional<Fault> bad_type(const Package& package, const Member& member) {
  if (member.type == MemberType::directory) return std::nullopt;
  if (member.type == MemberType::special) {
    return Fault{"special-file", "it is a device, pipe or socket", !package.platforms.empty() || package.metadata};
  }
  const Member* below = first_child(package, member);
  const bool has_children = below != nullptr;
  if (member.type != MemberType::symlink) {
    if (has_children) return Fault{"file-and-folder", text("it is a file, and also the folder of {}", below->path)};
    return std::nullopt;
  }
  std::optional<Fault> fault = bad_link(package, member);
  if (fault && has_children)
    return Fault{fault->code, text("{}, and {} is written through it", fault->detail, below->path)};
  return fault;
}

std::string place_of(const Package& package, const Member& member) {
  std::string place;
  for (const std::string_view name : destination(package, member)) place.append(place.empty() ? "" : "/").append(name);
  return place;
}

// No two members have one path, so two can only meet at a place that is not the path of one. Nobody has taken these
// yet.
std::unordered_map<std::string, const Member*> contested_places(const Package& package) {
  std::unordered_map<std::string, const Member*> places;
  for (const Member& member : package.members) {
    if (std::string place = place_of(package, member); place != member.path) places.emplace(std::move(place), nullptr);
  }
  return places;
}

// The files by where they land, for a package in which that is not always their path.
using Places = std::map<std::string, const Member*>;

Places places_of_files(const Package& package) {
  Places places;
  for (const Member& member : package.members) {
    if (member.type == MemberType::file) places.emplace(place_of(package, member), &member);
  }
  return places;
}

std::optional<Fault> lands_on_folder(const Package& package, const Member& member, const Places& files) {
  if (member.type != MemberType::file || files.empty()) return std::nullopt;
  const std::string folder = place_of(package, member) + '/';
  const auto below = files.lower_bound(folder);
  if (below == files.end() || !below->first.starts_with(folder)) return std::nullopt;
  return Fault{"file-and-folder", text("it is installed where {} needs a folder", below->second->path)};
}

void unsafe_paths(const Context& context, Sink& sink) {
  const Package& package = context.package;
  const FileSystems claims = file_systems_of(package);
  std::unordered_map<std::string, const Member*> taken = contested_places(package);
  const Places files = taken.empty() ? Places() : places_of_files(package);
  for (const Member& member : package.members) {
    std::optional<Fault> fault = leaves_package(member.path);
    if (!fault) fault = bad_type(package, member);
    if (!fault) fault = lands_on_folder(package, member, files);
    if (fault && package.wheel) fault->detail += "; pip refuses the package";
    if (!fault && package.wheel) fault = misplaced_in_wheel(member, package.wheel->dist_info);
    if (!fault) fault = unfit_for_systems(package, member.path, claims);
    const auto place = taken.empty() ? taken.end() : taken.find(place_of(package, member));
    if (!fault && member.type != MemberType::directory && place != taken.end()) {
      if (place->second == nullptr) place->second = &member;
      const Member& first = *place->second;
      if (!is_same_content(first, member)) fault = {"same-destination", text("it is installed over {}", first.path)};
    }
    if (fault) add(sink, member.path, *fault);
  }
}

const RegisterFacts unsafe_path_facts{
    {.name = "path-fault",
     .summary = "Why a member cannot be unpacked where it belongs, on the systems that the package claims. `hurts` is "
                "`yes` if an install fails or writes outside its folder, else `no`.",
     .attributes = {"hurts"},
     .reads = Reads::contents,
     .skip = unless_to_be_unpacked,
     .of_package = unsafe_paths},
};

}  // namespace

}  // namespace wheelgate
