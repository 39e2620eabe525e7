#include "checks/archive/flaws.h"
#include "knowledge/publishing.h"

namespace wheelgate {
namespace {

// The columns of zip-readers.toml for those who read the package. A tar has none.
std::vector<std::string> readers_of(const Package& package) {
  const std::string file = lower(package.file);
  if (package.wheel || (package.format == PackageFormat::sdist && file.ends_with(".zip"))) return {"pip", "uv", "PyPI"};
  if (file.ends_with(".conda")) return {"conda", "pixi"};
  return {};
}

// A value for the oddity `code`, with who objects to it and no file yet. Nothing if it is harmless in this package.
std::optional<Value> judge(const std::string& code, const ZipOddity& oddity, const Package& package) {
  std::vector<std::string> objections;
  bool hurts_installs = false;
  for (const std::string& reader : readers_of(package)) {
    if (!oddity.objections.contains(reader)) continue;
    objections.push_back(text("{} {}", reader, oddity.objections.at(reader)));
    hurts_installs |= reader != "PyPI";
  }
  if (!objections.empty()) {
    return Value{.text = code,
                 .attributes = {{"objector", hurts_installs ? "installer" : "index"}},
                 .notes = {join(objections, "; ")}};
  }
  if (oddity.matters_in_any_zip) return Value{.text = code, .attributes = {{"objector", "none"}}};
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
    const auto& oddities = context.table<ZipReadersTable>().oddities;
    std::optional<Value> value =
        oddities.contains(code) ? judge(code, oddities.at(code), context.package) : std::nullopt;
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

const RegisterFacts ambiguous_zip_facts{
    {.name = "zip-ambiguity",
     .summary =
         "Each oddity of an archive that its readers disagree on. `objector` is `installer` if pip, uv, conda or "
         "pixi refuses or misreads the package, `index` if only PyPI's upload does, and else `none`.",
     .attributes = {"objector"},
     .skip = unless_archive,
     .of_package = zip_ambiguity},
};

}  // namespace

}  // namespace wheelgate
