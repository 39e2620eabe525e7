#include "model/conda_version.h"

#include <algorithm>

#include "base/limits.h"
#include "base/text.h"
#include "model/cursor.h"

namespace wheelgate {
namespace {

using Run = CondaVersion::Run;
using Part = CondaVersion::Part;

Run take_run(Cursor& cursor) {
  if (is_digit(cursor.peek())) return {.number = VersionNumber(cursor.take_while(is_digit))};
  const bool is_star = cursor.peek() == '*';
  const std::string word(cursor.take_while([&](char c) { return !is_digit(c) && (c == '*') == is_star; }));
  if (word == "post") return {.kind = Run::Kind::post};
  // A star sorts below every word, and "dev" below the others.
  return {.kind = is_star || word == "dev" ? Run::Kind::dev : Run::Kind::word, .word = word};
}

// False if a part is empty.
bool append_parts(std::string_view dotted, std::vector<Part>& parts) {
  for (const std::string_view source : split(dotted, '.')) {
    if (source.empty()) return false;
    Part& part = parts.emplace_back(is_digit(source.front()) ? 0 : 1);
    for (Cursor cursor{source}; !cursor.at_end();) part.push_back(take_run(cursor));
  }
  return true;
}

template <typename T>
const T& padded(const std::vector<T>& items, size_t index) {
  static const T zero;
  return index < items.size() ? items[index] : zero;
}

std::weak_ordering compare(const Run& a, const Run& b) { return a <=> b; }

// Looks at no more than the first `count` items.
template <typename T>
std::weak_ordering compare(const std::vector<T>& a, const std::vector<T>& b, size_t count = SIZE_MAX) {
  for (size_t index = 0; index < std::min(count, std::max(a.size(), b.size())); ++index) {
    if (const auto order = compare(padded(a, index), padded(b, index)); order != 0) return order;
  }
  return std::weak_ordering::equivalent;
}

bool has_prefix(const std::vector<Part>& parts, const std::vector<Part>& prefix) {
  const Part& wanted = prefix.back();
  const Part& found = padded(parts, prefix.size() - 1);
  if (compare(parts, prefix, prefix.size() - 1) != 0 || compare(found, wanted, wanted.size() - 1) != 0) return false;
  const Run& last = padded(found, wanted.size() - 1);
  return last.kind == wanted.back().kind && last.number == wanted.back().number &&
         last.word.starts_with(wanted.back().word);
}

}  // namespace

bool CondaVersion::starts_with(const CondaVersion& prefix) const {
  if (prefix.local.empty()) return has_prefix(parts, prefix.parts);
  return compare(parts, prefix.parts) == 0 && has_prefix(local, prefix.local);
}

std::weak_ordering CondaVersion::operator<=>(const CondaVersion& other) const {
  const auto order = compare(parts, other.parts);
  return order != 0 ? order : compare(local, other.local);
}

std::optional<CondaVersion> parse_conda_version(std::string_view source) {
  enforce_terms(source, "._-", "the number of parts in a version");
  const std::string lowered = source.contains('_') ? lower(trim(source)) : replace_all(lower(trim(source)), "-", "_");
  Cursor cursor{lowered};
  const auto take_parts = [&] { return cursor.take_while([](char c) { return is_word(c) || c == '.' || c == '*'; }); };
  const std::string_view epoch = lowered.contains('!') ? cursor.take_while(is_digit) : "0";
  cursor.accept("!");
  const std::string_view main = take_parts();
  std::string dotted = replace_all(main, "_", ".");
  // A final underscore is a word, which lets OpenSSL's 1.0.1_ sort below 1.0.1a.
  if (main.ends_with('_')) dotted.back() = '_';

  CondaVersion version;
  if (!append_parts(epoch, version.parts) || !append_parts(dotted, version.parts)) return std::nullopt;
  if (cursor.accept("+") && !append_parts(replace_all(take_parts(), "_", "."), version.local)) return std::nullopt;
  if (!cursor.at_end()) return std::nullopt;
  return version;
}

}  // namespace wheelgate
