#pragma once

// Evaluates facts, built in or derived, on a package that has been scanned.

#include "base/effort.h"
#include "engine/packed_values.h"
#include "policy/policy.h"

namespace wheelgate {

struct UnreadMember {
  std::string file;
  Problem problem;
};

// The answer to a Query.
struct Reading {
  std::optional<SkipReason> skip_reason;
  std::string subject;             // what the fact is about, if not the whole package: "file", "text file" or "binary"
  std::vector<std::string> files;  // the members selected, sorted; for a fact about the package, only by `files`
  std::vector<UnreadMember> unread;  // those that it needed and that could not be read
  std::vector<Value> values;
  std::string error;    // in a summary: why the fact could not be worked out
  PackedValues packed;  // in a summary: the values of a numerous fact, in place of `values`

  bool has_values() const { return !values.empty() || !packed.empty(); }
  // Visits the values, packed or not.
  void each_value(const std::function<void(const Value&)>& visit) const;
  bool is_skipped() const { return skip_reason && skip_reason->kind == SkipReason::Kind::skipped; }
};

// See Fact::is_numerous.
bool is_numerous(const Query& query);

// About the memory that it takes.
uint64_t size_of(const Value& value);

// Has the last word on whether a value is kept, and how much of it.
using Keep = std::function<bool(Value&)>;

// Keeps in `reading` the values that `query` selects and, if `wanted` is not empty, that match one of those.
Sink sink_into(Reading& reading, const Query& query, std::span<const Pattern> wanted = {}, Keep keep = {});

bool selects(const Query& query, const Value& value);

// The answer to `query`, from a reading that holds all of it and maybe more. Packed values stay as they are.
Reading narrowed(Reading whole, const Query& query);

// Values that stand in for a fact's own, in a rule's test.
using GivenFacts = std::map<std::string, std::vector<Value>, std::less<>>;

class FactReader {
 public:
  FactReader(const Policy& policy, const Package& package, std::span<const Package* const> alongside,
             GivenFacts given = {});
  FactReader(const FactReader&) = delete;
  FactReader& operator=(const FactReader&) = delete;

  // The file names of all the packages that are audited together. They must outlive the reader.
  void set_inputs(std::span<const std::string> names) { context_.inputs = names; }

  // Narrows Analysis::neighbours, which are at first all the packages alongside. They too must outlive the reader.
  void set_neighbours(std::span<const Package* const> neighbours) { context_.neighbours = neighbours; }

  // Replaces the policy's targets. They too must outlive the reader.
  void set_targets(std::span<const std::string> targets) { context_.targets = targets; }

  // If `wanted` is not empty, only values that match one of them are kept.
  Reading read(const Query& query, std::span<const Pattern> wanted = {}, const Keep& keep = {}) const;
  Reading read(std::string_view fact) const;
  // The same, but after an Error `reading` has the values up to there.
  void read_into(Reading& reading, const Query& query, std::span<const Pattern> wanted, const Keep& keep) const;
  // For a summary: packs the values if they are numerous.
  Reading read_to_keep(const Query& query) const;
  const Analysis& analysis() const { return context_; }

 private:
  std::vector<Value> values_for_fact(const Package& package, std::string_view fact) const;
  void read_builtin(const Query& query, Sink& sink, Reading& reading) const;
  void read_derived(const Query& query, Sink& sink, Reading& reading) const;
  void note_files(const Filter& files, Reading& reading) const;
  void note_gaps(const Query& query, Reading& reading) const;
  void note_unread(const FactDefinition& definition, const Filter& files, Reading& reading) const;

  const Policy& policy_;
  Context context_;
  GivenFacts given_;
  std::vector<const Member*> binaries_;
  std::vector<const Member*> unread_;
  mutable Effort effort_;
};

}  // namespace wheelgate
