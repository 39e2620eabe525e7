#include "model/dotted_version.h"

#include <algorithm>

#include "model/cursor.h"

namespace wheelgate {

DottedVersion::DottedVersion(std::string_view written) {
  constexpr size_t most_parts = 16;
  Cursor cursor{written};
  while (size() < most_parts && is_digit(cursor.peek())) {
    parts_.push_back(parse_number(cursor.take_while(is_digit)).value_or(UINT64_MAX));
    if (!cursor.accept(".")) break;
  }
}

DottedVersion DottedVersion::resized(size_t count) const {
  DottedVersion result = *this;
  result.parts_.resize(count);
  return result;
}

DottedVersion DottedVersion::next() const {
  DottedVersion result = *this;
  if (!empty()) ++result.parts_.back();
  return result;
}

std::optional<size_t> DottedVersion::first_difference(const DottedVersion& other) const {
  const auto [own, others] = std::ranges::mismatch(parts_, other.parts_);
  return own == parts_.end() || others == other.parts_.end() ? std::nullopt
                                                             : std::optional<size_t>(own - parts_.begin());
}

std::weak_ordering DottedVersion::operator<=>(const DottedVersion& other) const {
  for (size_t i = 0; i < std::max(size(), other.size()); ++i) {
    if ((*this)[i] != other[i]) return (*this)[i] <=> other[i];
  }
  return !empty() <=> !other.empty();
}

std::string to_string(const DottedVersion& version) {
  std::string written;
  for (size_t i = 0; i < version.size(); ++i) written += text("{}{}", i == 0 ? "" : ".", version[i]);
  return written;
}

SymbolVersion parse_symbol_version(std::string_view name) {
  const size_t last_capital = name.find_last_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ") + 1;
  for (size_t at = name.find('_', last_capital); at != std::string_view::npos; at = name.find('_', at + 1)) {
    if (DottedVersion number(name.substr(at + 1)); !number.empty())
      return {name, name.substr(0, at), std::move(number)};
  }
  return {name, name.substr(0, name.find('_'))};
}

}  // namespace wheelgate
