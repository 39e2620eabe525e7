#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "base/tree.h"
#include "model/binary.h"
#include "model/python_summary.h"
#include "model/secret.h"

namespace wheelgate {

// `tree` is an unpacked folder with no package metadata; an unpacked wheel is a `wheel`.
enum class PackageFormat { wheel, conda, sdist, archive, binary, tree, environment, image };
enum class MemberType { file, directory, symlink, hardlink, special };

// What a file's bytes are, whatever its name. `foreign_code` only looks like a host binary, or is not loaded as
// one: a Java class, a GPU code object, WebAssembly.
enum class Content { none, text, data, binary, static_archive, foreign_code };

// Why a member was not read, or not all of it.
struct Problem {
  // `text` is the keeping of a text for some rule, and `secrets` the search for credentials.
  enum class Stage { archive, binary, text, secrets };
  Stage stage = Stage::archive;
  ErrorKind kind = ErrorKind::malformed;
  std::string message;
};

struct Packing;

struct Member {
  std::string path;       // as the archive has it, less a leading "./" and a trailing "/"
  std::string site_path;  // where it is installed under site-packages; empty if it goes elsewhere
  MemberType type = MemberType::file;
  std::optional<uint32_t> mode;  // permission bits, if the archive records any
  uint64_t size = 0;
  std::string link_target;  // a hard link also has its target's size and content
  Content content = Content::none;
  std::array<uint8_t, 32> sha256{};
  std::string head;                             // the first line of a file that starts with "#!"
  std::optional<std::string> text;              // see ScanPlan::texts
  std::vector<Binary> binaries;                 // one, or one for each slice of a fat file
  std::shared_ptr<const PythonSummary> python;  // for a .py file
  std::shared_ptr<const Packing> packing;       // see ScanPlan::measure_sizes
  std::vector<Secret> secrets;                  // see ScanPlan::secrets
  std::optional<Problem> problem;
  // What some rules asked for and could not be had, though the member is sound. Other rules are not affected.
  std::vector<Problem> gaps;
};

// Bytes that are in the archive and not among its members: a file that a later entry or layer replaces or removes, or
// an image's configuration. Only the search for credentials looks at them.
struct Remnant {
  Member member;
  std::string place;  // as a phrase: "removed by a later layer"
};

// A fault in the container that reading it brought to light.
struct Flaw {
  enum class Kind { corrupt, ambiguous, record };
  Kind kind = Kind::corrupt;
  std::string file;
  std::string code;  // short and stable, such as "duplicate-name"
  std::string detail;
};

// A file of "Name: value" fields: METADATA, PKG-INFO or WHEEL.
struct Headers {
  struct Field {
    std::string name;
    std::string value;
  };
  std::string file;  // the member's path
  std::vector<Field> fields;
  std::string body;
  std::vector<std::string> defects;  // what is wrong with the file's syntax

  // Names match in any case.
  std::vector<std::string> all(std::string_view name) const;
  std::optional<std::string> first(std::string_view name) const;
};

struct WheelDetails {
  std::vector<std::string> dist_infos;  // every top-level folder that ends in .dist-info
  std::string dist_info;                // the one that was read; empty if there is none
  std::optional<Headers> wheel;
};

struct CondaDetails {
  Tree index;  // info/index.json; null if it is missing or unreadable
  Tree paths;  // the list in info/paths.json, or the same from info/files and info/has_prefix
  Tree link;   // info/link.json
  std::vector<std::string> defects;
};

// A project that an installer has put into an environment or image.
struct Distribution {
  struct File {
    std::string path;    // as a member would have it
    std::string digest;  // in the record's own spelling; may be empty
  };
  std::string name;
  std::string version;
  std::string record;  // the member or folder that describes it: METADATA, an .egg-info, or conda-meta's JSON file
  std::string root;    // its site-packages folder or conda prefix, with a final "/" unless it is empty
  bool is_conda = false;
  std::string license;  // License-Expression, or else License; conda's `license`
  std::vector<std::string> requirements;
  std::vector<std::string> constraints;  // conda's
  std::vector<File> files;

  std::string title() const { return version.empty() ? name : name + ' ' + version; }
};

// How much of a package was read. Each step includes those before it; `listing` is the names, types and sizes of all
// members.
enum class Depth { file_name, metadata, listing, contents };

struct Package {
  std::string file;  // the name of the file or folder, without the folders above it
  PackageFormat format = PackageFormat::archive;
  Depth depth = Depth::contents;
  bool is_unpacked = false;  // read from a folder, so `file` and `size` say nothing about it
  uint64_t size = 0;
  std::string name;
  std::string version;
  // What it claims: a wheel's tags, or a conda package's subdir as its one platform. Empty if it claims nothing.
  std::vector<std::string> platforms;
  std::vector<std::string> pythons;
  std::vector<std::string> abis;
  std::vector<Member> members;    // sorted by path
  std::vector<Remnant> remnants;  // only those with a secret or a gap
  std::vector<Flaw> flaws;
  std::optional<Headers> metadata;  // a wheel's METADATA or an sdist's PKG-INFO
  std::optional<WheelDetails> wheel;
  std::optional<CondaDetails> conda;
  std::vector<Distribution> distributions;
  std::vector<std::string> variables;  // an image's environment, as "NAME=value"

  // Null if there is no such member.
  const Member* find(std::string_view path) const;
};

std::string_view to_string(PackageFormat format);
std::string_view to_string(MemberType type);

}  // namespace wheelgate
