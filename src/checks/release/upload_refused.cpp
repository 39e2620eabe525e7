// What PyPI's upload endpoint refuses, as far as the files show it. The fields are judged in pypi_metadata.cpp.

#include <set>

#include "analysis/entry_points.h"
#include "checks/release/pypi_metadata.h"
#include "facts/applicability.h"
#include "knowledge/publishing.h"
#include "model/name.h"
#include "model/tag.h"
#include "model/version.h"

namespace wheelgate {
namespace {

uint64_t size_fact(const Context& context, std::string_view fact) {
  const std::vector<Value> values = context.read(context.package, fact);
  return values.empty() ? 0 : parse_number(values.front().text).value_or(0);
}

void check_size(const Context& context, const Refusals& refusals) {
  const auto& table = context.table<PypiTable>();
  const uint64_t size = size_fact(context, "package-size");
  if (const uint64_t limit = table.file_size; size > limit)
    refusals.add("file-size", text("{} is over the limit of {}", format_size(size), format_size(limit)));
  const uint64_t unpacked = size_fact(context, "unpacked-size");
  const uint64_t ratio = table.compression_ratio;
  if (context.package.wheel && unpacked > table.any_ratio_up_to && unpacked > size * ratio) {
    refusals.add("compression-ratio", text("it unpacks to {}, over {} times its size", format_size(unpacked), ratio));
  }
}

// The start of the name that PyPI wants for the file. Nothing if the metadata is too broken to say.
std::optional<SdistName> normal_name(const Package& package) {
  if (!package.metadata) return std::nullopt;
  const std::string name = package.metadata->first("Name").value_or("");
  const auto version = parse_version(package.metadata->first("Version").value_or(""));
  if (!is_valid_name(name) || !version) return std::nullopt;
  return SdistName{replace_all(normalize_name(name), "-", "_"), to_string(*version)};
}

void check_wheel_name(const Context& context, const Refusals& refusals) {
  const Package& package = context.package;
  if (const auto fault = wheel_name_fault(package.file)) return refusals.add("file-name", *fault);
  const WheelName name = *parse_wheel_name(package.file);
  if (!name.variant.empty()) refusals.add("file-name", text("it has the variant label {}", name.variant));
  if (std::ranges::any_of(package.file, [](uint8_t c) { return c < ' ' || c == 127 || c == '\\'; }))
    refusals.add("file-name", "it holds a control character or a backslash");
  const auto& table = context.table<PypiTable>();
  if (const uint64_t longest = table.wheel_name_length; package.file.size() > longest)
    refusals.add("file-name", text("it is longer than {} bytes", longest));
  if (const auto normal = normal_name(package)) {
    if (name.name != normal->name || parse_version(name.version) != parse_version(normal->version))
      refusals.add("file-name", text("it must start with {}-{}-", normal->name, normal->version));
  }

  for (const std::string& tag : name.platforms) {
    if (find_match(table.platforms, tag) == nullptr) refusals.add(tag, "is not a platform tag that PyPI takes");
  }
}

// One value for each kind of oddity, since a writer's habit marks every entry.
void check_framing(const Context& context, const Refusals& refusals) {
  const auto& oddities = context.table<ZipReadersTable>().oddities;
  std::set<std::string> reported;
  for (const Flaw& flaw : context.package.flaws) {
    // Of all that the two headers of an entry repeat, PyPI compares the name and the sizes.
    const bool is_refused = flaw.code == "headers-disagree"
                                ? flaw.detail.ends_with(" size")
                                : oddities.contains(flaw.code) && oddities.at(flaw.code).objections.contains("PyPI");
    if (flaw.kind != Flaw::Kind::ambiguous || !is_refused || !reported.insert(flaw.code).second) continue;
    refusals.add(flaw.code, flaw.file.empty() ? flaw.detail : text("{}: {}", flaw.file, flaw.detail));
  }
}

void check_wheel(const Context& context, const Refusals& refusals) {
  const Package& package = context.package;
  check_wheel_name(context, refusals);
  check_framing(context, refusals);
  const auto name = parse_wheel_name(package.file);
  if (!name) return;
  // Installers take any spelling of the folder. PyPI takes only that of the file name.
  const std::string folder = text("{}-{}.dist-info/", name->name, name->version);
  for (const char* file : {"METADATA", "WHEEL", "RECORD"}) {
    const Member* member = package.find(folder + file);
    if (member == nullptr || member->problem) refusals.add(file, text("there is no readable {}{}", folder, file));
  }
  if (const Member* member = package.find(folder + "entry_points.txt"); member != nullptr && member->size > 0) {
    const std::string fault = member->text ? strict_entry_points_fault(*member->text) : "cannot be read as text";
    if (!fault.empty()) Refusals{refusals.sink, member->path}.add("entry_points.txt", fault);
  }
  if (std::ranges::contains(package.flaws, "blank-line", &Flaw::code)) refusals.add("RECORD", "it has a blank line");
  if (package.metadata) {
    check_upload_metadata(context, package.wheel->dist_info + "/licenses/", refusals.sink);
  } else {
    refusals.add("METADATA", text("there is no readable {}METADATA", folder));
  }
}

void check_sdist(const Context& context, const Refusals& refusals) {
  const Package& package = context.package;
  if (!package.metadata) return refusals.add("PKG-INFO", "an sdist has one top folder, with this file in it");
  if (const auto normal = normal_name(package)) {
    const std::string wanted = text("{}-{}.tar.gz", normal->name, normal->version);
    if (package.file != wanted) refusals.add("file-name", text("it must be {}", wanted));
  }
  const std::string top(folder_name(package.metadata->file));
  const auto stray = std::ranges::find_if(
      package.members, [&](const Member& member) { return member.path.substr(0, member.path.find('/')) != top; });
  if (stray != package.members.end()) refusals.add("top-folder", text("{} is outside {}", stray->path, top));
  for (const Flaw& flaw : package.flaws) {
    if (flaw.code == "also-zip" || flaw.code == "sparse-member" || flaw.code == "dotted-name")
      Refusals{refusals.sink, flaw.file}.add(flaw.code, flaw.detail);
  }
  check_upload_metadata(context, top + "/", refusals.sink);
}

bool is_egg(const Package& package) { return package.file.ends_with(".egg"); }

// An archive counts if its name passes it off as an sdist.
std::optional<SkipReason> unless_meant_for_pypi(const Context& context) {
  const Package& package = context.package;
  if (package.is_unpacked) return not_applicable("a folder cannot be uploaded");
  const bool is_named_sdist = package.file.ends_with(".tar.gz") && parse_sdist_name(package.file);
  if (package.format == PackageFormat::archive && (is_named_sdist || is_egg(package))) return std::nullopt;
  return unless_format(context, {PackageFormat::wheel, PackageFormat::sdist});
}

void file_refusals(const Context& context, Sink& sink) {
  const Refusals refusals{sink};
  if (is_egg(context.package)) return refusals.add("file-name", "PyPI takes only wheels and sdists");
  check_size(context, refusals);
  if (context.package.format == PackageFormat::wheel) return check_wheel(context, refusals);
  check_sdist(context, refusals);
}

const RegisterFacts upload_refused_facts{
    {.name = "pypi-refusal",
     .summary = "Each part, field, tag or classifier of a wheel or sdist that its upload would be refused for. `by` is "
                "pypi, or else the one client, twine or uv, that cannot upload it.",
     .attributes = {"by"},
     .uses = {"package-size", "unpacked-size"},
     .skip = unless_meant_for_pypi,
     .of_package = file_refusals},
};

}  // namespace

}  // namespace wheelgate
