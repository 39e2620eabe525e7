#pragma once

#include <compare>

#include "model/printable.h"

namespace wheelgate {

// Numbers with dots between them: the version of a libc, an operating system, a symbol or a toolkit. 11 equals 11.0,
// and 2.10 comes after 2.4. One with no numbers stands for "not stated", and comes before all others.
class DottedVersion {
 public:
  DottedVersion() = default;
  DottedVersion(std::initializer_list<uint64_t> parts) : parts_(parts) {}
  // Takes the leading numbers, as of "2.19.3+cuda12".
  explicit DottedVersion(std::string_view written);

  bool empty() const { return parts_.empty(); }
  size_t size() const { return parts_.size(); }
  // Zero past the end.
  uint64_t operator[](size_t index) const { return index < size() ? parts_[index] : 0; }

  // Cut, or filled with zeros, to that many numbers.
  DottedVersion resized(size_t count) const;
  // With the last number raised by one.
  DottedVersion next() const;
  bool starts_with(const DottedVersion& prefix) const { return resized(prefix.size()) == prefix; }
  // The first position at which both have a number and the two differ.
  std::optional<size_t> first_difference(const DottedVersion& other) const;

  std::weak_ordering operator<=>(const DottedVersion& other) const;
  bool operator==(const DottedVersion& other) const { return (*this <=> other) == 0; }

 private:
  std::vector<uint64_t> parts_;
};

std::string to_string(const DottedVersion& version);

// An ELF symbol version. GLIBC_2.34 is of the family GLIBC, and CXXABI_TM_1 of CXXABI_TM. GLIBC_PRIVATE is of GLIBC and
// has no number.
struct SymbolVersion {
  std::string_view name;
  std::string_view family;
  DottedVersion number;
};

SymbolVersion parse_symbol_version(std::string_view name);

}  // namespace wheelgate

template <>
struct fmt::formatter<wheelgate::DottedVersion> : wheelgate::PrintedAsText {};
