// An SBOM is contradicted only by what the bytes show. That it lists a component which was not found shows nothing,
// since static code can hide, and most SBOMs do not claim to list everything.

#include <set>

#include "analysis/components.h"
#include "base/effort.h"
#include "base/hash.h"
#include "checks/licenses/shipped_sbom.h"
#include "facts/fact.h"
#include "model/name.h"
#include "model/version.h"

namespace wheelgate {
namespace {

using Entry = ShippedSbom::Entry;

// PEP 770 reserves the folder, and allows any format in it.
bool is_json_sbom(const Package& package, const Member& member) {
  return package.wheel && member.type == MemberType::file && member.path.ends_with(".json") &&
         member.path.starts_with(package.wheel->dist_info + "/sboms/");
}

// The crate `zstd` is not the library of that name.
std::string key_of(Component::Kind kind, std::string_view name) {
  std::string key = normalize_name(replace_all(trim(name), " ", "-"));
  if (kind == Component::Kind::crate || kind == Component::Kind::go_module) return text("{}:{}", to_string(kind), key);
  return key.starts_with("lib") ? key.substr(3) : key;
}

std::set<std::string> keys_of(const Entry& entry) {
  if (entry.is_file || entry.purl_type == "pypi" || entry.purl_type == "npm" || entry.purl_type == "maven") return {};
  if (entry.purl_type == "cargo") return {key_of(Component::Kind::crate, entry.name)};
  if (entry.purl_type == "golang") return {key_of(Component::Kind::go_module, entry.name)};
  return {key_of(Component::Kind::library, entry.name), key_of(Component::Kind::library, entry.purl_name)};
}

std::set<std::string> keys_of(const Component& component) {
  std::set<std::string> keys{key_of(component.kind, component.name)};
  if (component.known == nullptr) return keys;
  for (const std::string_view alias : component.known->aliases) keys.insert(key_of(component.kind, alias));
  return keys;
}

class Comparer {
 public:
  Comparer(const Context& context, const Member& file, Sink& sink) : context_(context), file_(file), sink_(sink) {}

  void compare(const ShippedSbom& sbom) {
    if (sbom.subject) compare_subject(*sbom.subject);
    std::map<std::string, std::set<std::string>> listed;  // the versions, by key
    for (const Entry& entry : sbom.entries) {
      if (entry.is_file) compare_file(entry);
      for (const std::string& key : keys_of(entry)) listed[key].insert(entry.version);
    }
    std::map<std::string, std::vector<const Component*>> found;
    for (const Component& component : components_of(context_))
      found[key_of(component.kind, component.name)].push_back(&component);
    for (const auto& [name, copies] : found) {
      std::set<std::string> versions;
      for (const std::string& key : keys_of(*copies[0])) {
        if (const auto entry = listed.find(key); entry != listed.end()) versions.insert_range(entry->second);
      }
      if (!versions.empty()) {
        compare_versions(versions, copies);
      } else if (sbom.claims_to_be_complete && copies[0]->kind == Component::Kind::library) {
        report(copies[0]->name,
               text("is in {}, but not in this SBOM, which says that it is complete", copies[0]->member->path));
      }
    }
  }

 private:
  void report(std::string what, std::string detail) {
    sink_.add({.text = std::move(what), .file = file_.path, .detail = std::move(detail)});
  }

  // A crate that has the package's name is numbered apart from it.
  void compare_subject(const Entry& subject) {
    const Package& package = context_.package;
    if (subject.purl_type != "pypi" || normalize_name(subject.name) != normalize_name(package.name)) return;
    const std::optional<Version> described = parse_version(subject.version);
    const std::optional<Version> own = parse_version(package.version);
    if (described && own && described->without_local() != own->without_local())
      report(package.name, text("is {} in the SBOM, but the package is {}", subject.version, package.version));
  }

  void compare_file(const Entry& entry) {
    const Member* member = context_.package.find(normal_path(entry.name));
    if (member != nullptr && !member->problem && !entry.sha256.empty() && entry.sha256 != to_hex(member->sha256))
      report(member->path, "has another SHA-256 than the SBOM gives");
  }

  // A package may hold several copies, of which the SBOM describes only one.
  void compare_versions(const std::set<std::string>& versions, std::span<const Component* const> copies) {
    for (const Component* copy : copies) {
      spend(100 * versions.size());
      const auto agrees = [&](const std::string& version) { return may_be_one_release(version, copy->version); };
      if (std::ranges::any_of(versions, agrees)) return;
    }
    report(copies[0]->name, text("is {} in the SBOM, but {} in {}", samples_of(std::vector(std::from_range, versions)),
                                 copies[0]->version, copies[0]->member->path));
  }

  const Context& context_;
  const Member& file_;
  Sink& sink_;
};

void judge_sbom(const Context& context, const Member& member, Sink& sink) {
  // A member that could not be read, or is over a limit, is reported as such.
  if (member.problem || !member.gaps.empty()) return;
  std::optional<ShippedSbom> sbom;
  try {
    if (!member.text && member.size > 0) malformed("it is not text in UTF-8");
    sbom = parse_shipped_sbom(member.text.value_or(""));
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::malformed) throw;
    sink.add({.text = "invalid SBOM", .file = member.path, .detail = error.what()});
  }
  if (sbom) Comparer(context, member, sink).compare(*sbom);
}

void mismatches(const Context& context, Sink& sink) {
  for (const Member& member : context.package.members) {
    if (is_json_sbom(context.package, member)) context.for_member(member, [&] { judge_sbom(context, member, sink); });
  }
  each_record_fault(context.package, [&](const Member& member, const RecordFault& fault) {
    if (fault.kind == ErrorKind::malformed) {
      sink.add({.text = "damaged record in " + fault.section, .file = member.path, .detail = fault.message});
    } else {
      context.unread_members.try_emplace(member.path, fault.message);
    }
  });
}

std::optional<SkipReason> unless_it_has_sbom(const Context& context) {
  const auto has_record = [](const Binary& binary) {
    return binary.traces && (!binary.traces->recorded.empty() || !binary.traces->faults.empty());
  };
  for (const Member& member : context.package.members) {
    if (is_json_sbom(context.package, member) || std::ranges::any_of(member.binaries, has_record)) return std::nullopt;
  }
  return not_applicable("it ships no SBOM in JSON");
}

void plan(const Probe& /*asked*/, const Knowledge& tables, ScanPlan& plan) {
  plan_components(tables, plan);
  plan.texts.push_back({.files = Filter({"*.dist-info/sboms/*.json"}, GlobMode::text)});
}

const RegisterFacts sbom_mismatch_facts{
    {.name = "sbom-mismatch",
     .summary = "Each SBOM in a wheel's .dist-info/sboms that is invalid, each version or hash in one that the bytes "
                "contradict, and each list of components inside a binary that is damaged.",
     .reads = Reads::binaries,
     .plan = plan,
     .skip = unless_it_has_sbom,
     .of_package = mismatches},
};

}  // namespace
}  // namespace wheelgate
