// The faults that reading a package's container brought to light.

#include <algorithm>
#include <array>

#include "base/text.h"
#include "facts/fact.h"

namespace wheelgate {
namespace {

std::optional<Excuse> unless_archive(const Context& context) {
  const Package& package = context.package;
  const bool is_archive =
      package.format == PackageFormat::image || (!package.is_unpacked && package.format != PackageFormat::binary);
  if (is_archive) return std::nullopt;
  return not_applicable("not an archive");
}

void add_flaws(const Package& package, Flaw::Kind kind, Sink& sink) {
  for (const Flaw& flaw : package.flaws) {
    if (flaw.kind == kind) sink.add({.text = flaw.code, .file = flaw.file, .detail = flaw.detail});
  }
}

void archive_damage(const Context& context, Sink& sink) {
  add_flaws(context.package, Flaw::Kind::corrupt, sink);
  for (const Member& member : context.package.members) {
    const std::optional<Problem>& problem = member.problem;
    if (problem && problem->stage == Problem::Stage::archive && problem->kind == ErrorKind::malformed) {
      sink.add({.text = "damaged-member", .file = member.path, .detail = problem->message});
    }
  }
}

// The columns of zip-readers.toml for those who read the package. A tar has none.
std::vector<std::string> readers_of(const Package& package) {
  const std::string file = lower(package.file);
  if (package.wheel || (package.format == PackageFormat::sdist && file.ends_with(".zip"))) return {"pip", "uv", "PyPI"};
  if (file.ends_with(".conda")) return {"conda", "pixi"};
  return {};
}

// A value for the oddity `code`, with who objects to it and no file yet. Nothing if it is harmless in this package.
std::optional<Value> judge(const std::string& code, const Tree& row, const Package& package) {
  std::vector<std::string> objections;
  bool hurts_installs = false;
  for (const std::string& reader : readers_of(package)) {
    const Tree& verb = row[lower(reader)];
    if (verb) objections.push_back(text("{} {}", reader, verb.string()));
    hurts_installs |= verb && reader != "PyPI";
  }
  if (!objections.empty()) {
    return Value{.text = code,
                 .attributes = {{"objector", hurts_installs ? "installer" : "index"}},
                 .notes = {join(objections, "; ")}};
  }
  if (row["any-zip"] && row["any-zip"].boolean()) return Value{.text = code, .attributes = {{"objector", "none"}}};
  return std::nullopt;
}

void zip_ambiguity(const Context& context, Sink& sink) {
  // A writer's habit marks every entry, and is one finding.
  constexpr size_t most_listed = 3;
  std::map<std::string, std::map<std::string, std::string>> by_code;
  for (const Flaw& flaw : context.package.flaws) {
    if (flaw.kind == Flaw::Kind::ambiguous) by_code[flaw.code].emplace(flaw.file, flaw.detail);
  }
  for (const auto& [code, details] : by_code) {
    std::optional<Value> value = judge(code, context.table("zip-readers")[code], context.package);
    if (!value) continue;
    if (details.size() > most_listed) {
      // The reader stops counting at some point.
      const auto& [file, detail] = *details.begin();
      value->detail =
          text("{} and {} more: {}", file, details.size() > 100 ? "many" : text("{}", details.size() - 1), detail);
      sink.add(std::move(*value));
      continue;
    }
    for (const auto& [file, detail] : details) {
      value->file = file;
      value->detail = detail;
      sink.add(*value);
    }
  }
}

std::optional<Excuse> unless_recorded(const Context& context) {
  if (context.package.wheel || context.package.conda) return std::nullopt;
  return not_applicable("not a wheel or conda package");
}

const RegisterFacts registration{
    {.name = "archive-damage",
     .summary = "Each member whose bytes cannot be unpacked, or do not have the size and CRC that the archive states.",
     .reads = Reads::contents,
     .excuse = unless_archive,
     .of_package = archive_damage},
    {.name = "zip-ambiguity",
     .summary =
         "Each oddity of an archive that its readers disagree on. `objector` is `installer` if pip, uv, conda or "
         "pixi refuses or misreads the package, `index` if only PyPI's upload does, and else `none`.",
     .attributes = {"objector"},
     .excuse = unless_archive,
     .of_package = zip_ambiguity},
    {.name = "record-fault",
     .summary = "Each disagreement between the members and a wheel's RECORD or a conda package's info/paths.json, "
                "in names, hashes or sizes.",
     .reads = Reads::contents,
     .excuse = unless_recorded,
     .of_package = [](const Context& context, Sink& sink) { add_flaws(context.package, Flaw::Kind::record, sink); }},
};

}  // namespace
}  // namespace wheelgate
