// Whether a package installs anything, and whether its programs can be started once it has.

#include <algorithm>

#include "base/text.h"
#include "facts/contents.h"
#include "facts/declarations.h"

namespace wheelgate {
namespace {

bool has_payload(const Package& package) {
  return std::ranges::any_of(package.members, [&](const Member& member) {
    return member.type != MemberType::directory && !is_package_metadata(package, member);
  });
}

// Whether some entry of `needs` is more than the patterns describe.
bool has_other_than(const std::vector<std::string>& needs, const Tree& incidental) {
  const std::vector<Pattern> patterns = patterns_of(incidental);
  return std::ranges::any_of(needs, [&](const std::string& need) { return find_match(patterns, need) == nullptr; });
}

std::vector<std::string> stated(const Package& package, std::string_view key) {
  std::vector<std::string> strings = index_strings(package, key);
  std::erase(strings, "");
  return strings;
}

// A conda package may also exist only to steer the solver, through its constraints or its build string.
bool is_conda_metapackage(const Package& package, const Tree& table) {
  if (!package.conda || !package.conda->index.is(Tree::Kind::table)) return false;
  // No build tool bounds Python for a generic package, so its author did, as in an alias for Python.
  if (std::ranges::contains(stated(package, "noarch"), "generic") && conda_python_bound(package)) return true;
  return has_other_than(stated(package, "depends"), table["implied-depends"]) ||
         has_other_than(stated(package, "build"), table["default-builds"]) || !stated(package, "constrains").empty() ||
         !stated(package, "track_features").empty() || package.find("info/run_exports.json") != nullptr ||
         find_match(patterns_of(table["names"]), package.name) != nullptr;
}

bool is_metapackage(const Context& context) {
  const Package& package = context.package;
  const Tree& table = context.table("contents")["metapackage"];
  if (package.format == PackageFormat::conda) return is_conda_metapackage(package, table);
  return package.format == PackageFormat::wheel && package.metadata &&
         has_other_than(package.metadata->all("Requires-Dist"), table["development-requirements"]);
}

void missing_payload(const Context& context, Sink& sink) {
  if (has_payload(context.package) || is_metapackage(context)) return;
  sink.add({.text = "no files",
            .attributes = {{"format", std::string(to_string(context.package.format))}},
            .detail = "nothing but metadata, and no requirements that make it a metapackage"});
}

std::vector<Pattern> sourced_scripts(const Context& context) {
  return patterns_of(context.table("contents")["sourced-scripts"]);
}

bool is_posix_executable(const Binary& binary) {
  return binary.kind == BinaryKind::executable && binary.format != BinaryFormat::pe;
}

void missing_execute_bit(const Context& context, const Member& member, Sink& sink) {
  if (member.type != MemberType::file || (member.mode.value_or(0) & 0111U) != 0) return;
  // pip gives a member with no mode the default one. What unpacks another archive is not known.
  if (!member.mode && context.package.format != PackageFormat::wheel) return;
  const bool is_native = std::ranges::any_of(member.binaries, is_posix_executable);
  if (is_command(context.package, member)) {
    if (!is_native && member.head.empty()) return;
    if (!is_native && find_match(context.shared<sourced_scripts>(), base_name(member.path)) != nullptr) return;
  } else if (!is_native || base_name(member.path).contains(".so") || is_test_data(context, member)) {
    return;
  }
  sink.add({.text = member.path,
            .attributes = {{"kind", is_native ? "binary" : "script"}},
            .detail = member.mode ? text("mode {:03o}", *member.mode) : "the archive records no mode"});
}

std::optional<Excuse> unless_modes_matter(const Context& context) {
  const std::vector<std::string>& platforms = context.package.platforms;
  if (!platforms.empty() && std::ranges::all_of(platforms, [](const auto& tag) { return tag.starts_with("win"); })) {
    return not_applicable("Windows has no execute bit");
  }
  using enum PackageFormat;
  return unless_format(context, {wheel, conda, archive, tree});
}

const RegisterFacts registration{
    {.name = "missing-payload",
     .summary = "One value if the package holds nothing but metadata and is not a metapackage, which exists for its "
                "requirements or constraints.",
     .attributes = {"format"},
     .depth = Depth::listing,
     .excuse = unless_one_project,
     .of_package = missing_payload},
    {.name = "missing-execute-bit",
     .summary = "Each ELF or Mach-O program, and each `#!` script that is installed on PATH, that nobody may execute. "
                "`kind` is binary or script.",
     .type = ValueType::path,
     .attributes = {"kind"},
     .reads = Reads::contents,
     .excuse = unless_modes_matter,
     .of_file = missing_execute_bit},
};

}  // namespace
}  // namespace wheelgate
