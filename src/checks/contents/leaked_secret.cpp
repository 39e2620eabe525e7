// Which of the credentials that the scan found are leaks, and how sure that is. No part of one may reach a Value, since
// reports end up in public logs.

#include <ranges>
#include "analysis/metadata.h"
#include "analysis/test_data.h"
#include "base/effort.h"
#include "facts/fact.h"
#include "knowledge/contents.h"

namespace wheelgate {
namespace {

bool is_test_tool(const Context& context) {
  const std::vector<Pattern>& testing = context.table<SecretsTable>().test_tool_classifiers;
  return std::ranges::any_of(metadata_values(context.package, "Classifier"),
                             [&](const std::string& classifier) { return find_match(testing, classifier) != nullptr; });
}

// Whether the secret is in the README that core metadata holds, after its fields or as the indented field Description.
bool is_in_description(const Package& package, const Member& member, const Secret& secret) {
  const std::string_view name = base_name(member.path);
  if (name != "METADATA" && name != "PKG-INFO") return false;
  if (!member.text) {
    // Only the package's own metadata is kept, of which an sdist's .egg-info holds a copy.
    const Member* own = package.metadata ? package.find(package.metadata->file) : nullptr;
    if (own == nullptr || !own->text) return false;
    spend(5 * own->secrets.size());
    const auto same = std::ranges::find(own->secrets, secret.sha256, &Secret::sha256);
    return same != own->secrets.end() && is_in_description(package, *own, *same);
  }
  spend(secret.offset / 4);
  std::string_view before = std::string_view(*member.text).substr(0, secret.offset);
  if (before.contains("\n\n") || before.contains("\n\r\n")) return true;
  const auto last_line = [&] { return before.substr(before.rfind('\n') + 1); };
  while (before.contains('\n') && (last_line().starts_with(' ') || last_line().starts_with('\t')))
    before = before.substr(0, before.rfind('\n'));
  return last_line().starts_with("Description:");
}

bool is_in_sample(const Context& context, const Member& member, const Secret& secret, bool is_remnant) {
  if (is_in_description(context.package, member, secret) ||
      (!secret.entry.empty() && is_named_as_test(context, secret.entry)))
    return true;
  return is_remnant ? is_named_as_test(context, member) : is_test_data(context, member);
}

// The binaries that hold a set of keys, as TLS libraries do for their self-tests, or tokens of many services, as secret
// scanners do.
std::set<const Member*> collections(const Context& context) {
  constexpr ptrdiff_t fewest_keys = 3;
  constexpr size_t fewest_kinds = 6;
  std::set<const Member*> found;
  for (const Member& member : context.package.members) {
    if (member.content != Content::binary) continue;
    std::set<std::string_view> kinds;
    for (const Secret& secret : member.secrets) kinds.insert(secret.kind);
    const bool has_keys =
        kinds.size() == 1 && std::ranges::count(member.secrets, private_key_kind, &Secret::kind) >= fewest_keys;
    if (has_keys || kinds.size() >= fewest_kinds) found.insert(&member);
  }
  return found;
}

std::string position_of(const Member& member, const Secret& secret, std::string_view place) {
  if (member.path.empty()) return std::string(place);
  std::string position = secret.is_in_name ? "in its name"
                         : secret.line > 0 ? text("line {}", secret.line)
                                           : text("at offset {}", secret.offset);
  if (!secret.entry.empty()) position += text("{} {}", secret.line > 0 ? " of" : " in", secret.entry);
  return place.empty() ? position : text("{}, {}", position, place);
}

// `place` is that of a remnant, and empty for a member.
void report(const Context& context, const Member& member, std::string_view place, const Secret& secret, Sink& sink) {
  const auto& places = context.table<SecretsTable>();
  const auto lies_in = [&](const std::vector<Pattern>& patterns) {
    return find_match(patterns, member.path) != nullptr;
  };
  const bool is_key = secret.kind == private_key_kind;
  const bool is_sample = is_in_sample(context, member, secret, !place.empty());
  if ((is_sample && secret.is_spared_in_tests) || secret.is_called_example) return;
  const bool is_image = context.package.format == PackageFormat::image;
  const bool is_installed = is_image && member.path.contains("-packages/");
  const bool is_of_system = is_image && !is_installed && lies_in(places.system_files);
  const bool is_bundled = is_installed || lies_in(places.bundled_files);
  if (is_key ? is_of_system || lies_in(places.self_testing) : !secret.is_certain && (is_of_system || is_bundled))
    return;

  const auto mitigation = first_of({only_if(is_sample, Mitigation::test_data),
                                    only_if(context.shared<collections>().contains(&member), Mitigation::self_test),
                                    only_if(!secret.is_certain || secret.is_called_test, Mitigation::may_be_harmless),
                                    only_if(secret.is_encrypted, Mitigation::encrypted),
                                    only_if(is_key && context.shared<is_test_tool>(), Mitigation::test_tool),
                                    only_if(is_key && is_bundled, Mitigation::third_party)});
  sink.add({.text = secret.kind,
            .file = member.path,
            .mitigation = mitigation,
            .attributes = {{"number", secret.line > 0 && !member.path.empty() ? std::to_string(secret.line) : ""},
                           {"confidence", mitigation ? "low" : "high"}},
            .detail = position_of(member, secret, place),
            .secret_hash = std::make_shared<const std::string>(std::from_range, secret.sha256)});
}

// Bytecode repeats what its source holds, and the source shows better what that is.
std::set<std::array<uint8_t, 32>> secrets_in_source(const Package& package, const Member& bytecode) {
  if (bytecode.secrets.empty() || !bytecode.path.ends_with(".pyc")) return {};
  std::string_view folder = folder_name(bytecode.path);
  if (base_name(folder) == "__pycache__") folder = folder_name(folder);
  const std::string_view name = base_name(bytecode.path);
  const Member* source = package.find(join_path(folder, name.substr(0, name.find('.'))) + ".py");
  if (source == nullptr) return {};
  spend(50 * source->secrets.size());
  return {std::from_range, std::views::transform(source->secrets, &Secret::sha256)};
}

void secrets(const Context& context, Sink& sink) {
  const auto report_all = [&](const Member& member, std::string_view place) {
    const auto in_source = secrets_in_source(context.package, member);
    for (const Secret& secret : member.secrets) {
      if (!in_source.contains(secret.sha256)) report(context, member, place, secret, sink);
    }
  };
  for (const Member& member : context.package.members) report_all(member, "");
  for (const auto& [member, place] : context.package.remnants) report_all(member, place);
}

std::optional<SkipReason> unless_shipped(const Context& context) {
  if (context.package.format != PackageFormat::environment) return std::nullopt;
  return not_applicable("not for the format environment");
}

const RegisterFacts leaked_secret_facts{
    {.name = "secret",
     .summary = "The kind of each credential in the package, never the credential itself: `private-key`, or a row of "
                "the table `secrets`. `number` is its line in a text file. `confidence` is high where `harm` is "
                "certain, else low.",
     .attributes = {"number", "confidence", "harm"},
     .reads = Reads::contents,
     .plan = [](const Probe&, const Knowledge& table,
                ScanPlan& plan) { plan.secrets = table.get<SecretsTable>().search; },
     .skip = unless_shipped,
     .of_package = secrets},
};

}  // namespace

}  // namespace wheelgate
