#include "report/inspection.h"

#include "base/json.h"
#include "base/text.h"
#include "engine/order.h"
#include "report/report.h"

namespace wheelgate {
namespace {

std::string annotations_of(const Value& value) {
  std::string out;
  for (const auto& [name, content] : value.attributes) {
    if (!content.empty() && content != value.text) out += text("  {}={}", name, printable(content));
  }
  return value.detail.empty() ? out : text("{}  ({})", out, printable(value.detail));
}

// The attributes of the fact `gpu-arch` in words, since findings send people to it. `kind` is also given as it is.
std::string gpu_code_of(const Value& value) {
  const std::string_view kind = value.attribute("kind");
  const std::string_view meaning = kind == "sass" || kind == "amd" ? "machine code"
                                   : kind == "ptx"                 ? "code that the driver compiles"
                                   : kind == "lto"                 ? "code for the linker"
                                                                   : "code";
  const std::string_view containers = value.attribute("containers");
  const std::string_view machine = value.attribute("machine");
  return printable(text("  {} of {} ({}), in {} {}{}{}{}", for_people(ValueType::size, value.attribute("bytes")),
                        meaning, kind, containers, kind == "amd" ? "bundle" : "fatbin", containers == "1" ? "" : "s",
                        machine.empty() ? "" : ", for ", machine));
}

}  // namespace

std::string render_facts(const Inspection& inspection, const Painter& paint) {
  std::string out;
  for (const auto& [name, reading] : inspection.facts) {
    const std::string state =
        reading.skip_reason ? reading.skip_reason->reason : text("{} found", reading.values.size());
    out += text("{}: {}\n", paint(Style::bold, printable(name)), printable(state));
    std::string_view file;
    for (const Value& value : reading.values) {
      const std::string_view heading = value.file == value.text ? std::string_view() : value.file;
      if (heading != file && !heading.empty()) out += text("  in {}\n", printable(heading));
      file = heading;
      const std::string_view indent = file.empty() ? "  " : "    ";
      const std::string annotations = name == "gpu-arch" ? gpu_code_of(value) : annotations_of(value);
      out += text("{}{}{}\n", indent, printable(value.text), paint(Style::dim, annotations));
      for (const std::string& note : value.notes) out += text("{}  {}\n", indent, printable(note));
    }
  }
  return out;
}

std::string render_facts_as_json(const Inspection& inspection) {
  JsonWriter json;
  json.open_table();
  json.add("schema", 1);
  json.add("package", to_tree(inspection.identity));
  json.open_table("facts");
  for (const auto& [name, reading] : inspection.facts) {
    Tree unread = Tree::list();
    for (const auto& [file, problem] : reading.unread)
      unread.push(Tree::table({{"file", file}, {"message", problem.message}}));
    json.open_table(name);
    json.add("unread", unread);
    if (reading.skip_reason) json.add("reason", reading.skip_reason->reason);
    json.open_list("values");
    for (const Value& value : reading.values) {
      Tree entry = to_tree(value);
      entry.add("file", value.file.empty() ? Tree() : Tree(value.file));
      json.push(entry);
    }
    json.close();
    json.close();
  }
  json.close();
  json.close();
  return std::move(json).finish();
}

}  // namespace wheelgate
