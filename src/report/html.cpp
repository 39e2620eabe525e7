// One page that needs nothing else. Its script, in page/, draws all from JSON blocks and never parses a name as HTML;
// its security policy admits that script and one style sheet, by their hashes, and no request of any kind.

#include "base/compress.h"
#include "base/hash.h"
#include "base/text.h"
#include "checks/release/wheel_matrix.h"
#include "report/anatomy.h"
#include "report/commands.h"
#include "report/markup.h"
#include "report/page.h"
#include "report/report.h"
#include "report/summary.h"

namespace wheelgate {
namespace {

std::string hash_source(std::string_view content) {
  return text("'sha256-{}='", replace_all(replace_all(to_base64(sha256(content)), "-", "+"), "_", "/"));
}

std::string on_one_line(std::string_view json) {
  std::string compact;
  for (size_t start = 0, end = 0; start < json.size(); start = end + 1) {
    end = std::min(json.find('\n', start), json.size());
    compact += trim(json.substr(start, end - start));
  }
  return compact;
}

// Without "<", nothing in the block can end it or open a comment.
std::string json_block(std::string_view kind, std::string_view compact) {
  return text("<script type=\"application/json\" class=\"{}\">{}</script>\n", kind,
              replace_all(compact, "<", "\\u003c"));
}

// The commands that the text report prints below each block.
Tree commands_of(const Report& report) {
  Tree commands = Tree::list();
  for (const Block& block : blocks_of(report.audit)) {
    for (const PrintedCommand& command : commands_for(report, block)) {
      commands.push(Tree::table({{"rule", block.outcome->rule},
                                 {"subject", subject_of(*block.outcome)},
                                 {"severity", to_string(block.severity)},
                                 {"label", command.label},
                                 {"line", command.line}}));
    }
  }
  return commands;
}

// For each package, its row and its columns in the grid of a release.
Tree places_in_grid(const Audit& audit) {
  std::vector<Identity> wheels;
  for (const PackageEntry& entry : audit.packages) {
    if (entry.identity.format == PackageFormat::wheel) wheels.push_back(entry.identity);
  }
  const std::vector<std::string> pythons = pythons_built_for(wheels);
  Tree places = Tree::list();
  for (const PackageEntry& entry : audit.packages) {
    const Identity& package = entry.identity;
    std::vector<std::string> built_for;
    std::vector<std::string> served;
    if (package.format == PackageFormat::wheel) {
      built_for = pythons_built_for({&package, 1});
      std::ranges::copy_if(pythons, std::back_inserter(served),
                           [&](const std::string& python) { return installs_on(package, python); });
    }
    places.push(
        Tree::table({{"systems", systems_of(package.platforms)}, {"built-for", built_for}, {"installs-on", served}}));
  }
  return places;
}

std::string data_block(std::string_view kind, std::string_view json) { return json_block(kind, on_one_line(json)); }

// Long lists of symbols shrink to a tenth.
std::string report_block(const Report& report) {
  constexpr size_t longest_plain = 1 << 20;
  const std::string compact = on_one_line(render_json(report));
  if (compact.size() <= longest_plain) return json_block("report", compact);
  return text("<script type=\"application/zlib\" class=\"report\">{}</script>\n",
              to_base64(compress_for_browser(compact)));
}

// What the page needs that the JSON report lacks.
Tree legend_of(const Report& report) {
  Tree rules = Tree::list();
  for (const Rule* rule : report.policy.selected) {
    rules.push(
        Tree::table({{"id", rule->id}, {"summary", rule->summary}, {"why", rule->why}, {"link", web_link(*rule)}}));
  }
  Tree files = Tree::list();
  for (const FactSummary& summary : report.summaries) files.push(summary.identity.file);
  return Tree::table({{"rules", rules},
                      {"commands", commands_of(report)},
                      {"gaps", gaps_of(report.audit)},
                      {"anatomies", files},
                      {"packages", places_in_grid(report.audit)}});
}

// A block for each package, so that opening the page parses none of them.
std::string data_of(const Report& report) {
  std::string out = report_block(report) + data_block("legend", to_json(legend_of(report)));
  for (const FactSummary& summary : report.summaries) out += data_block("anatomy", to_json(anatomy_of(summary)));
  return out;
}

// In one pass, so that no slot's content is taken for a "{{slot}}".
std::string filled(std::string_view form, const std::map<std::string_view, std::string>& slots) {
  std::string out;
  for (size_t start = form.find("{{"); start != std::string_view::npos; start = form.find("{{")) {
    const size_t end = form.find("}}", start);
    out.append(form.substr(0, start)).append(slots.at(form.substr(start + 2, end - start - 2)));
    form.remove_prefix(end + 2);
  }
  return out.append(form);
}

}  // namespace

std::string render_html(const Report& report) {
  std::map<std::string_view, std::string> slots{
      {"verdict", std::string(to_string(report.audit.verdict))},
      {"verdict-word", std::string(verdict_word(report.audit.verdict))},
      {"sentence", xml_escaped(printable(verdict_sentence(report.audit)))},
      {"text", xml_escaped(render_text(report))},
      {"style", std::string(page_style)},
      {"style-hash", hash_source(page_style)},
      {"script", std::string(page_script)},
      {"script-hash", hash_source(page_script)},
  };
  slots["data"] = data_of(report);
  return filled(page_html, slots);
}

}  // namespace wheelgate
