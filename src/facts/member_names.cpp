// Names that cannot be unpacked where they belong: out of the package, over each other, or not on a claimed system.

#include <algorithm>
#include <unordered_map>

#include <unordered_set>
#include "base/limits.h"
#include "base/text.h"
#include "facts/fact.h"
#include "model/platform.h"

namespace wheelgate {
namespace {

struct Claims {
  bool windows = false;
  bool apple = false;
  bool others = false;
};

// A package for any platform claims them all, unless its classifiers or virtual dependencies name fewer.
Claims claims_of_pure(const Package& package) {
  if (package.conda && package.conda->index["depends"].is(Tree::Kind::list)) {
    for (const Tree& spec : package.conda->index["depends"].items()) {
      const std::string_view name = spec.is(Tree::Kind::string) ? spec.string() : std::string_view();
      if (name.starts_with("__linux") || name.starts_with("__glibc")) return {.others = true};
      if (name.starts_with("__unix") || name.starts_with("__osx")) return {.apple = true, .others = true};
    }
  }
  std::vector<std::string> systems =
      package.metadata ? package.metadata->all("Classifier") : std::vector<std::string>();
  std::erase_if(systems, [](const std::string& classifier) { return !classifier.starts_with("Operating System ::"); });
  const std::string named = join(systems, "\n");
  const bool is_all = systems.empty() || named.contains("OS Independent");
  return {is_all || named.contains("Microsoft"), is_all || named.contains("MacOS"), true};
}

Claims claims_of(const Package& package) {
  Claims claims;
  for (const Platform& platform : parse_platforms(package.platforms)) {
    if (platform.os == Os::any) return claims_of_pure(package);
    (platform.os == Os::windows ? claims.windows : platform.os == Os::macos ? claims.apple : claims.others) = true;
  }
  return claims;
}

std::optional<Excuse> unless_to_be_unpacked(const Context& context) {
  const PackageFormat format = context.package.format;
  if (format == PackageFormat::environment || format == PackageFormat::image)
    return not_applicable("installed already");
  if (format == PackageFormat::binary) return not_applicable("a single file");
  return std::nullopt;
}

struct Fault {
  std::string code;
  std::string detail;
  bool hurts = true;
};

void add(Sink& sink, const std::string& file, Fault fault) {
  sink.add({.text = std::move(fault.code),
            .file = file,
            .attributes = {{"hurts", fault.hurts ? "yes" : "no"}},
            .detail = std::move(fault.detail)});
}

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

std::optional<Fault> unfit_for_systems(const Package& package, std::string_view path, const Claims& claims) {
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

std::optional<Fault> misplaced_in_wheel(const Member& member) {
  if (member.type == MemberType::directory) return std::nullopt;
  if (member.type == MemberType::file && !member.link_target.empty()) {
    return Fault{"link-in-wheel", text("it is installed as a file that holds the text '{}'", member.link_target),
                 false};
  }
  const std::vector<std::string_view> parts = split(member.path, '/');
  if (!parts[0].ends_with(".data")) return std::nullopt;
  constexpr std::array keys = {"purelib", "platlib", "scripts", "headers", "data"};
  if (parts.size() < 3 || !std::ranges::contains(keys, parts[1])) {
    return Fault{"unknown-data-folder", ".data may hold only the folders purelib, platlib, scripts, headers and data"};
  }
  if (parts[1] == "scripts" && parts.size() > 3)
    return Fault{"folder-in-scripts", "uv refuses a folder among the scripts"};
  return std::nullopt;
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

// Where a member lands, spelled in one way.
std::vector<std::string_view> destination(const Package& package, const Member& member) {
  std::vector<std::string_view> names =
      split(package.wheel && !member.site_path.empty() ? member.site_path : member.path, '/');
  std::erase_if(names, [](std::string_view name) { return name.empty() || name == "."; });
  return names;
}

bool is_same_content(const Member& a, const Member& b) {
  return a.sha256 == b.sha256 && a.link_target == b.link_target;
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

void unsafe_paths(const Context& context, Sink& sink) {
  const Package& package = context.package;
  const Claims claims = claims_of(package);
  std::unordered_map<std::string, const Member*> taken = contested_places(package);
  for (const Member& member : package.members) {
    std::optional<Fault> fault = leaves_package(member.path);
    if (!fault && package.wheel) fault = misplaced_in_wheel(member);
    if (!fault) fault = bad_type(package, member);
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

// Latin, Greek and Cyrillic capitals, all of which take two bytes in UTF-8.
uint32_t to_small_letter(uint32_t c) {
  const auto within = [c](uint32_t first, uint32_t last) { return c >= first && c <= last; };
  if ((within(0xC0, 0xDE) && c != 0xD7) || within(0x391, 0x3AB) || within(0x410, 0x42F)) return c + 0x20;
  if (within(0x400, 0x40F)) return c + 0x50;
  if (within(0x100, 0x12F) || within(0x132, 0x137) || within(0x14A, 0x177)) return c | 1;
  return within(0x139, 0x148) || within(0x179, 0x17E) ? c + (c & 1) : c;
}

std::string fold_case(std::string_view name) {
  std::string folded = lower(name);
  for (size_t i = 0; i + 1 < folded.size(); ++i) {
    if ((folded[i] & 0xE0) != 0xC0 || (folded[i + 1] & 0xC0) != 0x80) continue;
    const uint32_t small = to_small_letter((folded[i] & 0x1F) << 6 | (folded[i + 1] & 0x3F));
    folded[i] = static_cast<char>(0xC0 | small >> 6);
    folded[i + 1] = static_cast<char>(0x80 | (small & 0x3F));
  }
  return folded;
}

// A name in a file system that folds case, and the member that made it.
struct Node {
  size_t id = 0;
  std::string_view spelling;
  const Member* member = nullptr;
  bool is_folder = false;
  bool is_reported = false;
};

// Of two names that differ only in case, one has a capital. These are such names, folded.
std::unordered_set<std::string> names_with_capitals(const Package& package) {
  std::unordered_set<std::string> names;
  for (const Member& member : package.members) {
    if (fold_case(member.path) == member.path) continue;
    for (const std::string_view name : destination(package, member)) {
      std::string folded = fold_case(name);
      if (folded != name && names.insert(std::move(folded)).second) spend_on_bytes(32);
    }
  }
  return names;
}

void case_collisions(const Context& context, Sink& sink) {
  const Claims claims = claims_of(context.package);
  const bool folds = claims.windows || claims.apple;
  std::unordered_map<std::string, Node> nodes;
  uint64_t folders = 0;
  const std::unordered_set<std::string> doubtful = names_with_capitals(context.package);
  const auto is_doubtful = [&](std::string_view name) { return doubtful.contains(fold_case(name)); };
  for (const Member& member : context.package.members) {
    const std::vector<std::string_view> names = destination(context.package, member);
    if (std::ranges::none_of(names, is_doubtful)) continue;
    size_t parent = 0;
    bool is_respelled = false;
    for (const std::string_view& name : names) {
      const bool is_folder = &name != &names.back() || member.type == MemberType::directory;
      const Node own{nodes.size() + 1, name, &member, is_folder};
      const auto [found, is_new] = nodes.try_emplace(std::to_string(parent) + '/' + fold_case(name), own);
      if (is_new && is_folder) enforce(Limit::members, ++folders, "the number of folders");
      Node& node = found->second;
      parent = node.id;
      is_respelled |= node.spelling != name;
      const std::string& other = node.member->path;
      if (node.member == &member || !is_respelled) continue;
      if (!is_folder && !node.is_folder) {
        const bool differs = !is_same_content(member, *node.member);
        add(sink, member.path,
            {other, differs ? "one overwrites the other" : "the contents are the same", folds && differs});
      } else if (node.spelling != name && !std::exchange(node.is_reported, true)) {
        const bool merges = is_folder && node.is_folder;
        add(sink, member.path,
            {other, text("'{}' and '{}' {}", name, node.spelling, merges ? "become one folder" : "cannot both be made"),
             folds && !merges});
      }
    }
  }
}

const RegisterFacts registration{
    {.name = "path-fault",
     .summary = "Why a member cannot be unpacked where it belongs, on the systems that the package claims. `hurts` is "
                "`yes` if an install fails or writes outside its folder, else `no`.",
     .attributes = {"hurts"},
     .reads = Reads::contents,
     .excuse = unless_to_be_unpacked,
     .of_package = unsafe_paths},
    {.name = "case-twin",
     .summary = "For a member, an earlier one whose path or folder differs from its own only in case. `hurts` is `yes` "
                "if a file is lost on a system that the package claims, else `no`.",
     .type = ValueType::path,
     .attributes = {"hurts"},
     .reads = Reads::contents,
     .excuse = unless_to_be_unpacked,
     .of_package = case_collisions},
};

}  // namespace
}  // namespace wheelgate
