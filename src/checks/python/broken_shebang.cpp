#include "analysis/claims.h"
#include "analysis/roles.h"
#include "base/effort.h"
#include "facts/applicability.h"
#include "knowledge/contents.h"
#include "syntax/path_mentions.h"

namespace wheelgate {
namespace {

// Whether one of an sdist's build files mentions the file, as it must if the file is to be installed as a command.
bool is_named_by_build(const Package& sdist, const Member& member) {
  const size_t top = member.path.find('/') + 1;
  const std::string_view path = std::string_view(member.path).substr(top);
  if (path == "setup.py") return false;
  return std::ranges::any_of(std::array{"setup.py", "setup.cfg", "pyproject.toml"}, [&](const char* name) {
    const Member* file = sdist.find(member.path.substr(0, top) + name);
    if (file == nullptr || !file->text) return false;
    spend(file->size / 4);
    return file->text->contains("script") && file->text->contains(path);
  });
}

void add_carriage_return(const Context& context, const Member& member, Sink& sink) {
  const bool is_source = context.package.format == PackageFormat::sdist;
  if (is_source ? !is_named_by_build(context.package, member) : !is_command(context.package, member)) return;
  // Installers replace the whole of a line that starts with #!python, and setuptools any line that names Python.
  if (context.package.wheel && member.head.starts_with("#!python")) return;
  // `env -S` takes a carriage return for a space.
  if (member.head.contains("env -S")) return;
  sink.add({.text = "carriage-return",
            .mitigation = only_if(is_source, Mitigation::build_may_mend_it),
            .detail = "the line ends in CR LF, and Unix takes the CR for a part of the command"});
}

// In a conda package or an archive, such a path is a finding of hardcoded-path.
void add_foreign_interpreter(const Context& context, const Member& member, Sink& sink) {
  if (!context.package.wheel || !is_command(context.package, member)) return;
  for (const PathMention& mention : paths_in_shebang(member.head)) {
    if (find_match(context.table<ContentsTable>().build_path.system_interpreters, mention.path) != nullptr) continue;
    sink.add({.text = mention.path, .detail = "is an interpreter of the build machine"});
  }
}

void broken_shebangs(const Context& context, const Member& member, Sink& sink) {
  if (member.head.empty()) return;
  if (member.head.ends_with('\r')) add_carriage_return(context, member, sink);
  add_foreign_interpreter(context, member, sink);
}

std::optional<SkipReason> unless_scripts_are_run(const Context& context) {
  if (oldest_claim(context).os == Os::windows) return not_applicable("Windows does not read `#!` lines");
  using enum PackageFormat;
  return unless_format(context, {wheel, conda, sdist, environment});
}

void plan_build_files(const Probe& /*asked*/, const Knowledge& /*table*/, ScanPlan& plan) {
  plan.texts.push_back({.files = Filter({"*/{setup.py,setup.cfg,pyproject.toml}"}, GlobMode::path)});
}

const RegisterFacts broken_shebang_facts{
    {.name = "broken-shebang",
     .summary = "What keeps the `#!` line of a command from starting it: `carriage-return`, or in a wheel the path of "
                "an interpreter that users do not have. `harm` is possible in an sdist.",
     .attributes = {"harm"},
     .reads = Reads::contents,
     .plan = plan_build_files,
     .skip = unless_scripts_are_run,
     .of_file = broken_shebangs},
};

}  // namespace

}  // namespace wheelgate
