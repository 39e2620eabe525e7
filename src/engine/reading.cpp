#include "engine/reading.h"

#include <algorithm>

#include "base/text.h"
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

void read_member(const Fact& fact, const Context& context, const Member& member, const Sink& sink) {
  Sink in_member{[&](Value value) {
                   if (value.file.empty()) value.file = member.path;
                   sink.add(std::move(value));
                 },
                 sink.wanted};
  if (fact.of_file != nullptr) fact.of_file(context, member, in_member);
  if (fact.of_text != nullptr && member.text) fact.of_text(context, member, *member.text, in_member);
  if (fact.of_binary == nullptr) return;
  for (const Binary& binary : member.binaries) fact.of_binary(context, member, binary, in_member);
}

// With units 10000, 100 and 1, 21903 is "2.19.3". What is no number gives nothing.
std::optional<std::string> in_units(const std::string& number, std::span<const uint64_t> units) {
  if (units.empty()) return number;
  std::optional<uint64_t> rest = parse_number(number);
  if (!rest) return std::nullopt;
  std::vector<std::string> parts;
  for (const uint64_t unit : units) {
    parts.push_back(std::to_string(*rest / unit));
    *rest %= unit;
  }
  return join(parts, ".");
}

void derive(const Derivation& derivation, const Value& source, const Sink& sink) {
  using Captures = std::vector<std::vector<std::string>>;
  for (auto& groups : derivation.extract ? derivation.extract->captures(source.text) : Captures{{source.text}}) {
    std::erase(groups, "");
    const std::optional<std::string> result = in_units(join(groups, "."), derivation.units);
    if (!result || groups.empty()) continue;
    Value value = source;
    value.text = *result;
    value.attributes.insert_range(value.attributes.begin(), derivation.added);
    sink.add(std::move(value));
  }
}

Depth depth_needed(const FactDefinition& fact) {
  Depth depth = fact.builtin != nullptr ? fact.builtin->depth : Depth::file_name;
  for (const FactDefinition* used : fact.uses) depth = std::max(depth, depth_needed(*used));
  for (const Derivation& derivation : fact.derivations) depth = std::max(depth, depth_needed(*derivation.source.fact));
  return depth;
}

}  // namespace

Sink sink_into(Reading& reading, const Query& query, std::span<const Pattern> wanted) {
  return {[&reading, &query, wanted](Value value) {
            if (!wanted.empty() && find_match(wanted, value.text) == nullptr) return;
            if (!selects(query.files, value.file) || !satisfies(value, query.where)) return;
            reading.values.push_back(std::move(value));
          },
          wanted.empty() ? query.narrowing("value") : wanted};
}

Reading narrowed(Reading whole, const Query& query) {
  std::erase_if(whole.values, [&](const Value& value) {
    return !selects(query.files, value.file) || !satisfies(value, query.where);
  });
  std::erase_if(whole.files, [&](const std::string& file) { return !query.files.matches(file); });
  std::erase_if(whole.unread, [&](const UnreadMember& member) { return !query.files.matches(member.file); });
  if (whole.subject.empty()) {
    for (const Value& value : whole.values) whole.files.push_back(value.file);
  }
  return whole;
}

FactReader::FactReader(const Policy& policy, const Package& package, std::span<const Package> alongside,
                       GivenFacts given)
    : policy_(policy),
      context_{.package = package, .table = policy.tables, .alongside = alongside, .targets = policy.targets},
      given_(std::move(given)) {
  context_.read = [this](const Package& other, std::string_view fact) {
    return &other == &context_.package ? read(fact).values : FactReader(policy_, other, {}).read(fact).values;
  };
}

Reading FactReader::read(std::string_view fact) const { return read({.fact = &find_fact(policy_.facts, fact)}); }

Reading FactReader::read(const Query& query, std::span<const Pattern> wanted) const {
  Reading reading;
  expect_package_fact({}, *query.fact);
  if (context_.package.depth < depth_needed(*query.fact)) return {.excuse = needs_deep()};
  Sink sink = sink_into(reading, query, wanted);
  if (const auto given = given_.find(query.fact->name); given != given_.end()) {
    for (const Value& value : given->second) sink.add(value);
  } else if (query.fact->builtin != nullptr) {
    read_builtin(query, sink, reading);
  } else {
    read_derived(query, sink, reading);
  }
  if (reading.subject.empty()) note_files(query.files, reading);
  sort_and_merge(reading.files);
  sort_and_merge(reading.unread, &UnreadMember::file);
  return reading;
}

void FactReader::read_builtin(const Query& query, Sink& sink, Reading& reading) const {
  const Fact& fact = *query.fact->builtin;
  reading.subject = subject_of(fact);
  if (fact.excuse != nullptr) reading.excuse = fact.excuse(context_);
  // Also with an excuse: "no binaries" is none while one could not be read.
  note_unread(*query.fact, query.files, reading);
  if (reading.excuse) return;
  if (fact.of_package != nullptr) return fact.of_package(context_, sink);
  for (const Member& member : context_.package.members) {
    if (!is_subject(fact, member) || !query.files.matches(member.path)) continue;
    if (fact.concerns != nullptr && !fact.concerns(context_, member)) continue;
    reading.files.push_back(member.path);
    read_member(fact, context_, member, sink);
  }
}

void FactReader::read_derived(const Query& query, Sink& sink, Reading& reading) const {
  bool is_answered = false;
  for (const Derivation& derivation : query.fact->derivations) {
    const Reading source = read(derivation.source, derivation.wanted());
    if (&derivation == query.fact->derivations.data() || source.subject.empty()) reading.subject = source.subject;
    is_answered |= !source.excuse;
    reading.excuse = is_answered ? std::nullopt : source.excuse;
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

void FactReader::note_unread(const FactDefinition& definition, const Filter& files, Reading& reading) const {
  for (const FactDefinition* used : definition.uses) note_unread(*used, files, reading);
  for (const Derivation& derivation : definition.derivations) note_unread(*derivation.source.fact, files, reading);
  if (definition.builtin == nullptr) return;
  const Fact& fact = *definition.builtin;
  const bool reads_binaries = fact.reads == Reads::binaries || fact.of_binary != nullptr;
  if (!reads_binaries && fact.reads == Reads::names && fact.of_text == nullptr) return;
  for (const Member& member : context_.package.members) {
    if (!member.problem || (member.problem->stage == Problem::Stage::binary && !reads_binaries)) continue;
    if (files.matches(member.path)) reading.unread.push_back({member.path, *member.problem});
  }
}

}  // namespace wheelgate
