// The form of each entry point is judged here. Whether its module and function exist is a question for the import
// model. A .pth file is judged too, since it is the other way in which a package has Python run its code.

#include <set>

#include "analysis/entry_points.h"
#include "analysis/interpreters.h"
#include "checks/metadata/faults.h"
#include "checks/metadata/uv_limits.h"
#include "checks/python/import_faults.h"

namespace wheelgate {
namespace {

// Why an entry is wrong, and who refuses the package for it, if anyone does.
struct Objection {
  std::string detail;
  std::string_view who;
  std::optional<Mitigation> mitigation;
};

// `\w` matches any letter, as in Python and Rust.
Pattern with_any_letters(std::string_view expression) {
  return Pattern("re:" + replace_all(expression, R"(\w)", R"((?:\w|[^\x00-\x7F]))"));
}

// pip makes a command with distlib, which reads as much as makes sense. uv matches the whole target.
std::string_view refusers_of_target(const std::string& target) {
  static const Pattern pip_form = with_any_letters(
      R"(^\w+(\.\w+)*:\w+(\.\w+)*(\s*\[\s*(\w|-)+(=\w+)?(,\s*\w+(=\w+)?)*\s*\]|([^\[\]:.A-Za-z0-9_][^\[\]]*|[:.])?$))");
  static const Pattern uv_form = with_any_letters(R"(^(\w|[.-])+\s*:\s*(\w|[.-])+\s*(\[([^,]+,?)+\])?$)");
  if (target.find_first_of("#;") != std::string::npos && !uv_form.matches(target)) return "uv 0.14";
  return pip_or_uv(!pip_form.matches(target), !uv_form.matches(target));
}

std::optional<Objection> judge_command(const EntryPoint& entry, const std::string& target, bool is_conda) {
  const std::string& name = entry.name;
  std::string_view who = is_conda ? "conda" : "uv";
  if (name.empty() || name.contains('/') || name == "." || name == "..")
    return Objection{"its name is not that of a file", who};
  if (name.contains('\\')) return Objection{"its name is not that of a file", is_conda ? who : "uv 0.14"};
  if (is_conda && name.starts_with('.')) return Objection{"its name starts with a dot", who};
  if (is_conda && split_words(name).size() > 1) return Objection{"its name has a space", "micromamba"};
  if (!is_conda && name.find_first_of("[]") != std::string::npos) return Objection{"its name has a bracket", "pip"};
  if (!is_conda && is_reserved_script(name, ".py")) return Objection{"it would replace the interpreter", who};
  if (entry.continues_command) return Objection{"it is indented, and so continues the line above", "uv 0.14"};
  if (!is_conda) who = refusers_of_target(target);
  if (!entry.module.empty() && entry.attribute.empty())
    return Objection{text("'{}' names no function to call", target), who};
  if (entry.module.empty() || (is_conda ? target.contains('[') : !who.empty()))
    return Objection{text("'{}' is not of the form module:attribute", target), who};
  return std::nullopt;
}

// Before Python 3.11, pip reads the file with pkg_resources, which checks every group.
constexpr std::string_view old_pip = "pip before Python 3.11";

std::optional<std::string> pkg_resources_heading_fault(std::string_view content) {
  static const Pattern heading = with_any_letters(R"(^\[\s*\w+(\.\w+)*\s*\]$)");
  for (const std::string_view line : split_lines(content)) {
    if (trim(line).starts_with('[') && !heading.matches(trim(line)))
      return text("'{}' is not a [group] of words with dots between them", trim(line));
  }
  return std::nullopt;
}

bool pkg_resources_takes(std::string_view target) {
  static const Pattern target_form = with_any_letters(
      R"(^\w+(\.\w+)*\s*(:\s*(\w|\.)+)?\s*(\[\s*([A-Za-z0-9](\w|[.-])*\s*(,\s*[A-Za-z0-9](\w|[.-])*\s*)*)?\])?$)");
  // Its names may hold '='.
  return target_form.matches(trim(split(target, '=').back()));
}

bool admits_old_python(const Context& context) {
  return std::ranges::any_of(interpreters_of(context), [](const Interpreter& python) { return python.is_before(11); });
}

std::optional<Objection> judge(const Context& context, const EntryPoint& entry, bool is_repeated) {
  const bool is_in_wheel = context.package.wheel && entry.file.ends_with(".txt");
  const bool is_conda = entry.file == "info/link.json";
  if (!entry.group) {
    const bool is_comment = entry.line.starts_with(';');
    const bool is_refused = is_in_wheel && (!is_comment || admits_old_python(context));
    return Objection{"comes before any [group]", is_comment ? old_pip : "uv 0.14",
                     only_if(!is_refused, Mitigation::installs_anyway)};
  }
  if (!entry.target) return Objection{"is not of the form name = module:attribute", is_conda ? "conda" : "pip"};
  if (entry.is_command()) {
    if (auto objection = judge_command(entry, *entry.target, is_conda)) return objection;
  }
  if (is_repeated)
    return Objection{text("appears twice in {}", *entry.group), "uv 0.14",
                     only_if(!is_in_wheel, Mitigation::installs_anyway)};
  if (entry.name.empty()) return Objection{"it has no name", "uv", only_if(!is_in_wheel, Mitigation::plug_in)};
  if (is_in_wheel && !pkg_resources_takes(*entry.target) && admits_old_python(context))
    return Objection{text("'{}' is not of the form module:attribute", *entry.target), old_pip};
  if (entry.module.empty())
    return Objection{text("'{}' is not of the form module:attribute", *entry.target), "", Mitigation::plug_in};
  return std::nullopt;
}

// Returns whether any fault is serious.
bool check_entries(const Context& context, const std::vector<EntryPoint>& entries, Sink& sink) {
  bool has_serious_fault = false;
  std::set<std::string> seen;
  for (const EntryPoint& entry : entries) {
    const bool is_repeated = !seen.insert(text("{}\n{}\n{}", entry.file, entry.group.value_or(""), entry.name)).second;
    std::optional<Objection> objection = judge(context, entry, is_repeated);
    if (!objection) continue;
    const Faults faults = faults_in(context.package, entry.file, sink);
    std::string value = !entry.group || !entry.target ? entry.line : entry.name.empty() ? *entry.target : entry.name;
    has_serious_fault |= !objection->mitigation;
    if (objection->mitigation) {
      faults.add(objection->mitigation, std::move(value), std::move(objection->detail));
    } else {
      faults.refused(objection->who, std::move(value), std::move(objection->detail));
    }
  }
  return has_serious_fault;
}

// The strict reading is left out where an entry already has a serious fault, which it would mostly repeat.
void check_file(const Context& context, const Member& member, bool reads_strictly, Sink& sink) {
  const Package& package = context.package;
  const Faults faults = faults_in(package, member.path, sink);
  const char* value = "entry_points.txt";
  if (member.size == 0) return;
  if (!member.text || !is_utf8(*member.text))
    return faults.refused("pip and uv", value, "cannot be read as UTF-8 text");
  if (member.text->starts_with("\xEF\xBB\xBF"))
    return faults.refused("uv 0.14", value, "its byte order mark hides the first line from pip");
  if (!reads_strictly || !package.wheel) return;
  if (std::string fault = strict_entry_points_fault(*member.text); !fault.empty())
    return faults.refused("uv 0.14", value, std::move(fault));
  if (const auto fault = pkg_resources_heading_fault(*member.text); fault && admits_old_python(context))
    faults.refused(old_pip, value, *fault);
}

void check_path_file(const Member& member, Sink& sink) {
  if (!member.site_path.ends_with(".pth") || member.site_path.contains('/')) return;
  if (member.text ? !is_utf8(*member.text) : member.content == Content::data)
    Faults{sink, member.path}.serious(member.site_path, "is not UTF-8 text, so Python fails at every start");
}

void entry_point_faults(const Context& context, Sink& sink) {
  const Package& package = context.package;
  const std::vector<EntryPoint> entries = entry_points_of(package);
  const bool has_serious_fault = check_entries(context, entries, sink);
  for (const Member& member : package.members) {
    if (declares_entry_points(package, member)) check_file(context, member, !has_serious_fault, sink);
    check_path_file(member, sink);
  }
  if (!entries.empty()) add_import_faults(context, ImportFault::Kind::entry_point, sink);
}

void plan_texts(const Probe& asked, const Knowledge& tables, ScanPlan& plan) {
  plan_entry_points(asked, tables, plan);
  plan.texts.push_back({.files = {{"*.pth", "*.data/{pure,plat}lib/*.pth", "**/site-packages/*.pth"}, GlobMode::path}});
}

const RegisterFacts invalid_entry_point_facts{
    {.name = "entry-point-fault",
     .summary =
         "The name of each entry point that is malformed, or whose module or function the package lacks, and of each "
         ".pth file that Python cannot read. `harm` is possible if only one plug-in is lost, else certain.",
     .attributes = {"harm", "cause"},
     .depth = Depth::listing,
     .plan = plan_texts,
     .skip = unless_it_declares,
     .of_package = entry_point_faults},
};

}  // namespace
}  // namespace wheelgate
