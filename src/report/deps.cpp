// The report of `deps`: a table of distribution against target, and then a few lines on each cell that is no plain
// wheel.

#include "report/deps.h"

#include "base/text.h"
#include "report/summary.h"

namespace wheelgate {
namespace {

std::string_view kind_name(Pick::Kind kind) {
  return std::array{"wheel", "local", "source build", "nothing"}[std::to_underlying(kind)];
}

std::set<std::string> names_in(const DepsAnswer& answer) {
  std::set<std::string> names;
  for (const InstallPlan& plan : answer.plans) {
    for (const auto& [name, pick] : plan.picks) names.insert(name);
  }
  return names;
}

const Pick* pick_in(const InstallPlan& plan, const std::string& name) {
  const auto found = plan.picks.find(name);
  return found == plan.picks.end() ? nullptr : &found->second;
}

bool is_error(const Pick& pick) { return pick.kind == Pick::Kind::nothing || !pick.broken.empty(); }

struct Cell {
  std::string text;
  std::optional<Style> style;
};

Cell cell_of(const Pick* pick) {
  if (pick == nullptr) return {"-", Style::dim};
  const std::string version = pick->version.empty() ? "" : printable(pick->version) + ' ';
  const std::string_view kind = pick->kind == Pick::Kind::nothing ? "not installable" : kind_name(pick->kind);
  Cell cell{text("{}{}{}", version, kind, pick->broken.empty() ? "" : ", broken")};
  if (is_error(*pick) || !pick->reason.empty()) cell.style = is_error(*pick) ? Style::red : Style::yellow;
  return cell;
}

std::string render_table(const DepsAnswer& answer, const Painter& paint) {
  std::vector<std::vector<Cell>> rows(2, {Cell()});
  for (const InstallPlan& plan : answer.plans) {
    rows[0].push_back({text("{} {}", printable(plan.system), plan.machine), Style::bold});
    rows[1].push_back(
        {text("Python {}{}{}", plan.python, plan.pip.empty() ? "" : ", pip ", printable(plan.pip)), Style::dim});
  }
  for (const std::string& name : names_in(answer)) {
    std::vector<Cell>& row = rows.emplace_back(1, Cell{printable(name)});
    for (const InstallPlan& plan : answer.plans) row.push_back(cell_of(pick_in(plan, name)));
  }
  if (rows.size() == 2) return "";
  std::vector<size_t> widths(rows.front().size());
  for (const std::vector<Cell>& row : rows) {
    for (size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].text.size());
  }
  std::string out;
  for (const std::vector<Cell>& row : rows) {
    for (size_t i = 0; i < row.size(); ++i) {
      const auto& [content, style] = row[i];
      out += style ? paint(*style, content) : content;
      out += i + 1 < row.size() ? std::string(widths[i] + 3 - content.size(), ' ') : "\n";
    }
  }
  return out + '\n';
}

std::string heading_of(const std::string& name, const Pick& pick, const Painter& paint) {
  const char* fault = pick.kind == Pick::Kind::nothing        ? "cannot be installed"
                      : !pick.broken.empty()                  ? "has a broken wheel"
                      : pick.kind == Pick::Kind::source_build ? "must be built from source"
                                                              : "installs";
  const std::string subject(trim(name + ' ' + pick.version));
  return text("{}: {}", is_error(pick) ? paint(Style::red, "error") : paint(Style::yellow, "warning"),
              paint(Style::bold, text("{} {}", printable(subject), fault)));
}

std::string body_of(const Pick& pick) {
  std::string out;
  const auto line = [&](std::string_view label, const std::string& value) {
    if (!value.empty()) out += text("  {:13}{}\n", label, printable(value));
  };
  line("because:", pick.reason);
  line("fails rules:", join(std::vector(pick.broken.begin(), pick.broken.end()), ", "));
  line("required by:",
       join(pick.chain, " -> ") + (pick.chain.size() > 1 && !pick.origin.empty() ? ", and " + pick.origin : ""));
  if (!pick.newest.empty()) line("try:", text("version {}, the newest with a wheel there", pick.newest));
  return out;
}

// Targets with the same story share one entry. Errors come first.
std::string render_details(const DepsAnswer& answer, const Painter& paint) {
  std::array<std::string, 2> parts;
  for (const InstallPlan& plan : answer.plans) {
    if (plan.refusal.empty()) continue;
    parts[0] += text("{}: {} is not for {}\n  {:13}{}\n\n", paint(Style::red, "error"), printable(answer.file),
                     printable(plan.name()), "because:", printable(plan.refusal));
  }
  for (const std::string& name : names_in(answer)) {
    std::map<std::tuple<bool, std::string, std::string>, std::vector<std::string>> places;
    for (const InstallPlan& plan : answer.plans) {
      const Pick* pick = pick_in(plan, name);
      if (pick == nullptr || (pick->reason.empty() && !is_error(*pick))) continue;
      places[{is_error(*pick), heading_of(name, *pick, paint), body_of(*pick)}].push_back(plan.name());
    }
    for (const auto& [story, where] : places) {
      const auto& [has_failed, heading, body] = story;
      parts[has_failed ? 0 : 1] += text("{}\n  {:13}{}\n{}\n", heading, "on:", printable(join(where, ", ")), body);
    }
  }
  return parts[0] + parts[1];
}

std::string closing_sentence(const DepsAnswer& answer, bool is_deep) {
  if (answer.plans.empty()) return "there is no answer.";
  std::set<std::string> lacking, broken, built;
  size_t refused = 0;
  for (const InstallPlan& plan : answer.plans) {
    refused += plan.refusal.empty() ? 0 : 1;
    for (const auto& [name, pick] : plan.picks) {
      if (pick.kind == Pick::Kind::nothing) lacking.insert(name);
      if (pick.kind == Pick::Kind::source_build) built.insert(name);
      if (!pick.broken.empty()) broken.insert(name);
    }
  }
  std::string out =
      text("{} on {}.", count_of(names_in(answer).size(), "distribution"), count_of(answer.plans.size(), "target"));
  if (refused > 0) out += text(" The file rules out {}.", count_of(refused, "target"));
  if (!lacking.empty()) out += text(" {} cannot be installed.", lacking.size());
  if (!broken.empty()) out += text(" {} would be broken.", broken.size());
  if (!built.empty()) out += text(" {} must be built from source, which was not tried.", built.size());
  if (!is_deep && answer.verdict == Verdict::pass) out += " --deep also checks that the wheels load.";
  return out;
}

Tree describe(const Pick& pick, const InstallPlan& plan) {
  return Tree::table({{"target", plan.name()},
                      {"status", replace_all(kind_name(pick.kind), " ", "-")},
                      {"version", or_null(pick.version)},
                      {"file", pick.file ? Tree(pick.file->file) : Tree()},
                      {"reason", or_null(pick.reason)},
                      {"origin", or_null(pick.origin)},
                      {"required-by", pick.chain},
                      {"newest-with-wheel", or_null(pick.newest)},
                      {"breaks", std::vector(pick.broken.begin(), pick.broken.end())}});
}

}  // namespace

std::string render_deps(const DepsAnswer& answer, std::string_view findings, const Painter& paint) {
  std::string out = render_table(answer, paint) + render_details(answer, paint);
  // The last line of the findings is their verdict, which gives way to that of the whole.
  out += findings.substr(0, findings.substr(0, findings.size() - 1).rfind('\n') + 1);
  for (const std::string& error : answer.errors)
    out += text("{}: {}\n\n", paint(Style::red, "error"), printable(error));
  const Style style = answer.verdict == Verdict::pass ? Style::green : Style::red;
  return out +
         text("{}: {}\n", paint(style, verdict_word(answer.verdict)), closing_sentence(answer, !findings.empty()));
}

std::string render_deps_as_json(const DepsAnswer& answer, std::string_view findings) {
  Tree targets = Tree::list();
  for (const InstallPlan& plan : answer.plans) {
    targets.push(Tree::table({{"name", plan.name()},
                              {"system", plan.system},
                              {"machine", plan.machine},
                              {"python", plan.python},
                              {"pip", or_null(plan.pip)},
                              {"refusal", or_null(plan.refusal)}}));
  }
  Tree distributions = Tree::list();
  for (const std::string& name : names_in(answer)) {
    Tree cells = Tree::list();
    for (const InstallPlan& plan : answer.plans) {
      if (const Pick* pick = pick_in(plan, name)) cells.push(describe(*pick, plan));
    }
    distributions.push(Tree::table({{"name", name}, {"targets", cells}}));
  }
  Tree root = Tree::table({{"schema", 1}, {"verdict", to_string(answer.verdict)}, {"file", answer.file}});
  root.add("targets", std::move(targets));
  root.add("distributions", std::move(distributions));
  root.add("errors", answer.errors);
  if (!findings.empty()) root.add("audit", parse_json(findings));
  return to_json(root);
}

}  // namespace wheelgate
