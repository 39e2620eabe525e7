#include "repair/plan.h"

#include "analysis/claims.h"
#include "model/site_path.h"
#include "model/tag.h"
#include "repair/edits.h"
#include "repair/retag.h"

namespace wheelgate {
namespace {

using Kind = Need::Kind;

void expect_sound(const Package& package) {
  if (package.format != PackageFormat::wheel || package.is_unpacked)
    fail(ErrorKind::usage, "repair takes only .whl files");
  if (const std::optional<std::string> fault = wheel_name_fault(package.file))
    fail(ErrorKind::usage, "installers refuse its name: {}", *fault);
  if (!package.wheel || !package.wheel->wheel) malformed("it has no .dist-info/WHEEL");
  for (const Member& member : package.members) {
    if (member.problem && member.problem->stage == Problem::Stage::archive)
      fail(member.problem->kind, "{}: {}", member.path, member.problem->message);
  }
  // Writing the zip anew would hide that readers disagree about what is in it.
  constexpr std::array codes{"duplicate-name", "names-disagree", "unlisted-entry", "name-not-utf8"};
  for (const Flaw& flaw : package.flaws) {
    if (flaw.kind == Flaw::Kind::corrupt || std::ranges::contains(codes, flaw.code) || flaw.code == "missing-file")
      malformed("{}: {}", flaw.file, flaw.detail);
    if (flaw.code == "wrong-hash")
      malformed("{} has changed since RECORD was written; if that was meant, run `wheel pack` first", flaw.file);
  }
}

void expect_supported(const Analysis& wheel, const RepairSettings& settings) {
  for (const PlatformClaim& claim : claims_of(wheel)) {
    if (claim.os == Os::any && settings.allows_pure_wheel) continue;
    if (claim.os == Os::any)
      fail(ErrorKind::usage, "its tag is `any`, so it has nothing to repair; --allow-pure-python-wheel passes it on");
    if (!std::ranges::contains(std::array{Os::gnu_linux, Os::macos, Os::windows, Os::android}, claim.os))
      fail(ErrorKind::unsupported, "repair is for Linux, macOS, Windows and Android, and not for {}", claim.tag);
    if (claim.os != oldest_claim(wheel).os) fail(ErrorKind::unsupported, "its tags are for more than one system");
    if (claim.os == Os::macos && settings.strips)
      fail(ErrorKind::usage, "--strip is for ELF and PE files; run `strip -x` on a Mach-O file before the repair");
  }
}

std::string missing_library(const TracedFile& file, const Need& need) {
  const std::string& user = file.source != nullptr ? file.source->path : file.member().path;
  const std::string places = need.note.empty() ? "was not found" : "is in none of " + need.note;
  return text("{} needs {}, which for {} {}. Name its folder with --library-path, or leave it out with --exclude.",
              user, need.library.name, file.binary->machine, places);
}

// Returns the names that do not stand in the way of a tag.
std::set<std::string> note_needs(const RepairContext& context, RepairPlan& plan) {
  std::set<std::string> spared;
  for (const TracedFile& file : context.trace.files) {
    for (const Need& need : file.needs) {
      const std::string& name = need.library.name;
      if (need.kind == Kind::missing && is_required(need.library)) {
        if (!spared.contains(name)) plan.refusals.push_back(missing_library(file, need));
      } else if (need.kind == Kind::missing) {
        plan.left_out.emplace(name, text("it was not found, and {} loads without it", file.name));
      } else if (need.kind == Kind::left_out || need.kind == Kind::trusted) {
        plan.left_out.emplace(name, need.note);
      } else if (need.target >= 0 && context.placement.of(need.target).member.empty()) {
        const Node& provider = *context.trace.files[need.target].node;
        plan.left_out.emplace(name, text("it is {} of {}", provider.member->path, provider.package->file));
      }
      // Once the providers are given, an exclusion has to be proved.
      if (need.kind == Kind::trusted && context.analysis.alongside.empty()) plan.trusted.insert(name);
      if (need.kind != Kind::provided) spared.insert(name);
    }
  }
  return spared;
}

std::vector<Member> bundled_members(const Trace& trace, const RepairPlan& plan) {
  std::map<std::string_view, const Member*> sources;
  for (const TracedFile& file : trace.files) {
    if (file.source != nullptr) sources.emplace(file.source->path, &file.source->member);
  }
  std::vector<Member> members;
  for (const PlannedBinary& planned : plan.binaries) {
    if (!planned.is_bundled) continue;
    Member& member = members.emplace_back(*sources.at(planned.source));
    member.path = planned.path;
    std::erase_if(member.binaries, [&](const Binary& slice) {
      return !std::ranges::contains(planned.slices, slice.offset, &SliceEdit::offset);
    });
  }
  return members;
}

Analysis analysis_like(const Analysis& model, const Package& package) {
  Analysis analysis(package, model.knowledge);
  analysis.neighbours = analysis.alongside = model.alongside;
  return analysis;
}

std::string file_name(const std::string& old_name, const std::vector<std::string>& platforms) {
  const std::optional<WheelName> name = parse_wheel_name(old_name);
  const std::string end = (name && !name->variant.empty() ? '-' + name->variant : "") + ".whl";
  return old_name.substr(0, old_name.rfind('-', old_name.size() - end.size() - 1) + 1) + join(platforms, ".") + end;
}

}  // namespace

void add_repair_probes(ScanPlan& plan) {
  plan.verify_signatures = true;
  plan.texts.push_back(shared_init_files());
}

RepairPlan plan_repair(const Analysis& wheel, const RepairSettings& settings, const BuildMachine& machine) {
  expect_sound(wheel.package);
  expect_supported(wheel, settings);
  RepairPlan plan;
  // This copy first gets the tag that is aimed at, and then the bundled libraries, from which its own tag follows.
  Package package = wheel.package;
  package.platforms = target_platforms(package, settings);
  std::set<std::string> spared;
  std::vector<Member> added;
  if (claims_a_platform(wheel)) {
    const Analysis analysis = analysis_like(wheel, package);
    const Trace trace = trace_libraries(analysis, settings, machine);
    const Placement placement(analysis, trace, settings);
    const RepairContext context{analysis, settings, trace, placement};
    spared = note_needs(context, plan);
    plan_edits(context, plan);
    if (claims_os(analysis, Os::windows)) plan_dll_folders(context, plan);
    added = bundled_members(trace, plan);
  }
  std::ranges::move(added, std::back_inserter(package.members));
  std::ranges::stable_sort(package.members, {}, &Member::path);
  assign_site_paths(package);

  plan.platforms = wheel.package.platforms;
  if (!settings.keeps_tags && plan.refusals.empty()) plan_tags(analysis_like(wheel, package), spared, settings, plan);
  plan.file = file_name(package.file, plan.platforms);
  std::ranges::sort(plan.refusals);
  plan.refusals.erase(std::ranges::unique(plan.refusals).begin(), plan.refusals.end());
  return plan;
}

}  // namespace wheelgate
