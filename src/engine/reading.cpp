// Evaluates a fact for a rule, and keeps track of what the answer rests on.
//
// A list of values is not enough to judge by: "no forbidden export" means nothing if a library could not be read. So a
// Reading also holds the members that the fact needed and did not get. They come from three places. The scan marks a
// member with a Problem or a gap, and the fact's `reads` and `plan` say whether that matters to it. An Error while the
// fact handles one member marks that member for this fact alone. And a fact inherits those of the facts that it uses.
//
// For example, a wheel holds a.so, which is sound, and b.so, which is cut short. The fact `export` gives the values of
// a.so, with b.so as unread, so a rule that forbids an export can fail but cannot pass. The fact `path` reads only
// names, and its rules are not affected.

#include "engine/reading.h"

#include <algorithm>
#include <utility>

#include "analysis/claims.h"
#include "analysis/roles.h"
#include "base/limits.h"
#include "engine/plan.h"
#include "policy/query.h"

namespace wheelgate {
namespace {

template <typename T, typename Key = std::identity>
void sort_and_merge(std::vector<T>& items, Key key = {}) {
  if (!std::ranges::is_sorted(items, {}, key)) std::ranges::stable_sort(items, {}, key);
  items.erase(std::ranges::unique(items, {}, key).begin(), items.end());
}

std::string subject_of(const Fact& fact) {
  if (fact.of_binary != nullptr) return "binary";
  if (fact.of_text != nullptr) return "text file";
  return fact.of_file != nullptr ? "file" : "";
}

bool is_subject(const Fact& fact, const Member& member) {
  if (member.type != MemberType::file && member.type != MemberType::hardlink) return false;
  if (fact.of_binary != nullptr) return !member.binaries.empty();
  return fact.of_text == nullptr || member.content == Content::text || member.size == 0;
}

void read_member(const Fact& fact, const Context& context, const Member& member, Sink& in_member) {
  if (fact.of_file != nullptr) fact.of_file(context, member, in_member);
  if (fact.of_text != nullptr && member.text) fact.of_text(context, member, *member.text, in_member);
  if (fact.of_binary == nullptr) return;
  for (const Binary& binary : member.binaries) fact.of_binary(context, member, binary, in_member);
}

// Real packages have few matches for an `extract`, and a made-up one may have millions.
bool spend_on_match(const Value& value) {
  spend_on_bytes(2 * sizeof(Value) + value.file.size() + value.text.size());
  return true;
}

void derive(const Derivation& derivation, const Value& source, const Sink& sink) {
  using Captures = std::vector<std::vector<std::string>>;
  for (auto& groups : derivation.extract ? derivation.extract->captures(source.text) : Captures{{source.text}}) {
    std::erase(groups, "");
    const std::optional<std::string> result = in_units(join(groups, "."), derivation.units);
    if (!result || groups.empty()) continue;
    Value value = source;
    value.text = *result;
    if (derivation.extract) spend_on_match(value);
    // Not insert_range, which in GCC 15.2 empties the vector's strings when the range is empty.
    value.attributes.insert(value.attributes.begin(), derivation.added.begin(), derivation.added.end());
    sink.add(std::move(value));
  }
}

bool declares_package(const Package& package, const Member& member) {
  const std::string_view name = base_name(member.path);
  if (package.wheel)
    return folder_name(member.path) == package.wheel->dist_info && (name == "METADATA" || name == "WHEEL");
  if (package.conda) return member.path == "info/index.json";
  return name == "PKG-INFO" && !folder_name(member.path).contains('/');
}

bool reads_binaries(const Fact& fact) { return fact.reads >= Reads::binaries || fact.of_binary != nullptr; }

// Whether the plan asks for what could not be had of that member.
bool misses(const ScanPlan& plan, const Member& member, const Problem& gap) {
  if (gap.stage == Problem::Stage::secrets) return plan.secrets != nullptr;
  return std::ranges::any_of(plan.texts, [&](const Probe& probe) { return probe.files.matches(member.path); });
}

// Why it means nothing if the fact has no values: the package is for a platform that wheelgate knows too little about.
std::optional<SkipReason> blind_spot(const Fact& fact, const Context& context) {
  const Package& package = context.package;
  if (!reads_binaries(fact)) return std::nullopt;
  const auto has = [&](Content content) { return std::ranges::contains(package.members, content, &Member::content); };
  for (const Platform& platform : claims_of(context)) {
    if (!platform.model().format && platform.os != Os::any && has(Content::foreign_code)) {
      return skipped(text("cannot read the binaries of {}", platform.tag));
    }

    if (fact.reads == Reads::loading && !platform.model().has_exact_loader && has(Content::binary)) {
      return skipped(text("cannot follow the loader of {}", platform.tag));
    }
  }
  return std::nullopt;
}

void add_harm(Value& value) {
  if (!value.attribute("harm").empty()) return;
  if (value.mitigation) value.attributes.push_back({"reason", std::string(text_of(*value.mitigation).name)});
  value.attributes.insert(value.attributes.begin(), {"harm", value.mitigation ? "possible" : "certain"});
}

// Whether the fact goes short for want of that member, which has a problem.
bool misses(const Fact& fact, const Package& package, const Member& member) {
  if (reads_binaries(fact)) return true;
  if (member.problem->stage == Problem::Stage::binary) return false;
  if (fact.reads == Reads::contents || fact.of_text != nullptr) return true;
  return fact.depth == Depth::metadata && declares_package(package, member);
}

std::string size_subject(const Query& query) { return text("the size of what was read for '{}'", query.fact->name); }

Depth depth_needed(const FactDefinition& fact) {
  Depth depth = fact.builtin != nullptr ? fact.builtin->depth : Depth::file_name;
  for (const FactDefinition* used : fact.uses) depth = std::max(depth, depth_needed(*used));
  for (const Derivation& derivation : fact.derivations) depth = std::max(depth, depth_needed(*derivation.source.fact));
  return depth;
}

}  // namespace

void Reading::each_value(const std::function<void(const Value&)>& visit) const {
  for (const Value& value : values) visit(value);
  for (const std::string& block : packed) unpack_values(block, visit);
}

bool is_numerous(const Query& query) { return query.fact->builtin != nullptr && query.fact->builtin->is_numerous; }

bool selects(const Query& query, const Value& value) {
  return selects(query.files, value.file) && satisfies(value, query.where);
}

uint64_t size_of(const Value& value) {
  uint64_t size = sizeof(value) + value.text.size() + value.file.size() + value.detail.size();
  for (const Attribute& attribute : value.attributes) size += sizeof(attribute) + attribute.value.size();
  for (const std::string& note : value.notes) size += sizeof(std::string) + note.size();
  return size;
}

Sink sink_into(Reading& reading, const Query& query, std::span<const Pattern> wanted, Keep keep) {
  const bool has_harm = query.fact->builtin != nullptr && std::ranges::contains(query.fact->attributes, "harm");
  return {[&reading, &query, wanted, has_harm, keep = std::move(keep)](Value value) {
            if (!wanted.empty() && find_match(wanted, value.text) == nullptr) return;
            if (has_harm) add_harm(value);
            if (!selects(query, value)) return;
            if (!keep || keep(value)) reading.values.push_back(std::move(value));
          },
          wanted.empty() ? query.narrowing("value") : wanted};
}

Reading narrowed(Reading whole, const Query& query) {
  std::erase_if(whole.values, [&](const Value& value) { return !selects(query, value); });
  std::erase_if(whole.files, [&](const std::string& file) { return !query.files.matches(file); });
  std::erase_if(whole.unread, [&](const UnreadMember& member) { return !query.files.matches(member.file); });
  if (whole.subject.empty()) {
    for (const Value& value : whole.values) whole.files.push_back(value.file);
  }
  return whole;
}

FactReader::FactReader(const Policy& policy, const Package& package, std::span<const Package* const> alongside,
                       GivenFacts given)
    : policy_(policy), context_(package, *policy.knowledge), given_(std::move(given)) {
  context_.neighbours = context_.alongside = alongside;
  context_.targets = policy.targets;
  context_.read = [this](const Package& other, std::string_view fact) { return values_for_fact(other, fact); };
  for (const Member& member : package.members) {
    if (!member.binaries.empty()) binaries_.push_back(&member);
    if (member.problem || !member.gaps.empty()) unread_.push_back(&member);
  }
  for (const Remnant& remnant : package.remnants) {
    if (!remnant.member.gaps.empty()) unread_.push_back(&remnant.member);
  }
}

// Damage to the audited package's own members is noted by way of Fact::uses.
std::vector<Value> FactReader::values_for_fact(const Package& package, std::string_view fact) const {
  const bool is_own = &package == &context_.package;
  Reading reading = is_own ? read(fact) : FactReader(policy_, package, {}).read(fact);
  for (const auto& [file, problem] : reading.unread) {
    const Member* member = package.find(file);
    if (is_own && member != nullptr && member->problem) continue;
    context_.unread_members.try_emplace(is_own ? file : text("{} of {}", file, package.file), problem.message);
  }
  return std::move(reading.values);
}

Reading FactReader::read(std::string_view fact) const { return read({.fact = &find_fact(policy_.facts, fact)}); }

Reading FactReader::read(const Query& query, std::span<const Pattern> wanted, const Keep& keep) const {
  Reading reading;
  read_into(reading, query, wanted, keep);
  return reading;
}

Reading FactReader::read_to_keep(const Query& query) const {
  if (!is_numerous(query)) return read(query);
  ValuePacker packer;
  uint64_t size = 0;
  const std::string what = size_subject(query);
  Reading reading;
  read_into(reading, query, {}, [&](const Value& value) {
    enforce(Limit::fact_size, size += size_of(value), what);
    packer.add(value);
    return false;
  });
  enforce(Limit::fact_size, size, what);
  reading.packed = std::move(packer).finish();
  // It is only a fact with no values that has a blind spot.
  if (reading.has_values()) reading.skip_reason.reset();
  return reading;
}

void FactReader::read_into(Reading& reading, const Query& query, std::span<const Pattern> wanted,
                           const Keep& keep) const {
  expect_package_fact({}, *query.fact);
  if (context_.package.depth < depth_needed(*query.fact)) {
    reading.skip_reason = needs_deep();
    return;
  }
  const std::string what = size_subject(query);
  uint64_t size = 0;
  Sink sink = sink_into(reading, query, wanted, [&](Value& value) {
    if (keep && !keep(value)) return false;
    enforce(Limit::fact_size, size += size_of(value), what);
    return true;
  });
  if (const auto given = given_.find(query.fact->name); given != given_.end()) {
    for (const Value& value : given->second) sink.add(value);
  } else {
    // A fact that reads another keeps its own unread members meanwhile.
    Analysis::UnreadMembers outer = std::exchange(context_.unread_members, {});
    effort_.run([&] {
      query.fact->builtin != nullptr ? read_builtin(query, sink, reading) : read_derived(query, sink, reading);
    });
    if (query.fact->builtin != nullptr && reading.values.empty() && !reading.is_skipped()) {
      if (std::optional<SkipReason> skip_reason = blind_spot(*query.fact->builtin, context_))
        reading.skip_reason = std::move(skip_reason);
    }
    // No other rule reports these, so they do not count as damage.
    for (const auto& [file, message] : std::exchange(context_.unread_members, std::move(outer))) {
      reading.unread.push_back({file, {.kind = ErrorKind::unsupported, .message = message}});
    }
  }
  // Within a member it was only that member that went unread, but a diff would take the values that are missing for
  // removed.
  enforce(Limit::fact_size, size, what);
  if (reading.subject.empty()) note_files(query.files, reading);
  sort_and_merge(reading.files);
  sort_and_merge(reading.unread, &UnreadMember::file);
}

void FactReader::read_builtin(const Query& query, Sink& sink, Reading& reading) const {
  const Fact& fact = *query.fact->builtin;
  reading.subject = subject_of(fact);
  if (fact.skip != nullptr) reading.skip_reason = fact.skip(context_);
  // Also with a skip reason: "no binaries" is none while one could not be read.
  note_unread(*query.fact, query.files, reading);
  note_gaps(query, reading);
  if (reading.skip_reason) return;
  // Whatever a check finds in a binary that is not there for users hurts none of them.
  const bool judges_binaries = reads_binaries(fact) && std::ranges::contains(fact.attributes, "harm");
  Sink lenient{[&](Value value) {
                 const Member* member = judges_binaries ? context_.package.find(value.file) : nullptr;
                 if (member != nullptr)
                   value.mitigation = first_of({if_not_for_users(context_, *member), value.mitigation});
                 sink.add(std::move(value));
               },
               sink.wanted};
  if (fact.of_package != nullptr) return fact.of_package(context_, lenient);
  const Member* current = nullptr;
  Sink in_member{[&](Value value) {
                   if (value.file.empty()) value.file = current->path;
                   lenient.add(std::move(value));
                 },
                 sink.wanted};
  const std::function<void()> work = [&] {
    if (fact.concerns != nullptr && !fact.concerns(context_, *current)) return;
    reading.files.push_back(current->path);
    read_member(fact, context_, *current, in_member);
  };
  const auto visit = [&](const Member& member) {
    current = &member;
    if (is_subject(fact, member) && query.files.matches(member.path)) context_.for_member(member, work);
  };
  if (fact.of_binary == nullptr) {
    for (const Member& member : context_.package.members) visit(member);
  } else {
    for (const Member* member : binaries_) visit(*member);
  }
}

void FactReader::read_derived(const Query& query, Sink& sink, Reading& reading) const {
  bool is_answered = false;
  for (const Derivation& derivation : query.fact->derivations) {
    const Reading source = read(derivation.source, derivation.wanted(), derivation.extract ? spend_on_match : Keep());
    if (&derivation == query.fact->derivations.data() || source.subject.empty()) reading.subject = source.subject;
    is_answered |= !source.skip_reason;
    reading.skip_reason = is_answered ? std::nullopt : source.skip_reason;
    for (const std::string& file : source.files) {
      if (query.files.matches(file)) reading.files.push_back(file);
    }
    for (const UnreadMember& unread : source.unread) {
      if (query.files.matches(unread.file)) reading.unread.push_back(unread);
    }
    for (const Value& value : source.values) derive(derivation, value, sink);
  }
}

void FactReader::note_files(const Filter& files, Reading& reading) const {
  if (files.included().empty()) return;
  for (const Member& member : context_.package.members) {
    if (files.matches(member.path)) reading.files.push_back(member.path);
  }
}

void FactReader::note_gaps(const Query& query, Reading& reading) const {
  if (std::ranges::all_of(unread_, [](const Member* member) { return member->gaps.empty(); })) return;
  const ScanPlan plan = plan_scan(policy_, {}, {&query, 1});
  for (const Member* member : unread_) {
    for (const Problem& gap : member->gaps) {
      if (query.files.matches(member->path) && misses(plan, *member, gap))
        reading.unread.push_back({member->path, gap});
    }
  }
}

void FactReader::note_unread(const FactDefinition& definition, const Filter& files, Reading& reading) const {
  for (const FactDefinition* used : definition.uses) note_unread(*used, files, reading);
  for (const Derivation& derivation : definition.derivations) note_unread(*derivation.source.fact, files, reading);
  if (definition.builtin == nullptr) return;
  for (const Member* member : unread_) {
    if (!files.matches(member->path)) continue;
    if (member->problem && misses(*definition.builtin, context_.package, *member))
      reading.unread.push_back({member->path, *member->problem});
  }
}

}  // namespace wheelgate
