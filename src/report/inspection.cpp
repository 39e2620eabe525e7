#include "report/inspection.h"

#include "base/text.h"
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
      out += text("{}{}{}\n", indent, printable(value.text), paint(Style::dim, annotations_of(value)));
      for (const std::string& note : value.notes) out += text("{}  {}\n", indent, printable(note));
    }
  }
  return out;
}

std::string render_facts_as_json(const Inspection& inspection) {
  Tree facts = Tree::table();
  for (const auto& [name, reading] : inspection.facts) {
    Tree values = Tree::list();
    for (const Value& value : reading.values) {
      Tree entry = to_tree(value);
      entry.add("file", value.file.empty() ? Tree() : Tree(value.file));
      values.push(std::move(entry));
    }
    Tree unread = Tree::list();
    for (const auto& [file, problem] : reading.unread)
      unread.push(Tree::table({{"file", file}, {"message", problem.message}}));
    Tree fact = Tree::table({{"unread", unread}});
    if (reading.skip_reason) fact.add("reason", reading.skip_reason->reason);
    fact.add("values", std::move(values));
    facts.add(name, std::move(fact));
  }
  Tree root = Tree::table({{"schema", 1}, {"package", to_tree(inspection.identity)}});
  root.add("facts", std::move(facts));
  return to_json(root);
}

}  // namespace wheelgate
