#pragma once

#include <algorithm>
#include <compare>
#include <string>
#include <string_view>

namespace wheelgate {

// A part of a version. Neither PEP 440 nor conda bounds its size, and some projects use timestamps of 20 digits.
class VersionNumber {
 public:
  VersionNumber() = default;
  // No digits at all read as 0.
  explicit VersionNumber(std::string_view digits)
      : digits_(digits.substr(std::min(digits.find_first_not_of('0'), digits.size()))) {}

  std::string text() const { return digits_.empty() ? "0" : digits_; }
  bool is_zero() const { return digits_.empty(); }

  VersionNumber next() const {
    std::string digits = "0" + digits_;
    const size_t last = digits.find_last_not_of('9');
    ++digits[last];
    return VersionNumber(digits.substr(0, last + 1).append(digits.size() - last - 1, '0'));
  }

  bool operator==(const VersionNumber&) const = default;
  std::strong_ordering operator<=>(const VersionNumber& other) const {
    if (digits_.size() != other.digits_.size()) return digits_.size() <=> other.digits_.size();
    return digits_ <=> other.digits_;
  }

 private:
  std::string digits_;  // with no leading zero
};

}  // namespace wheelgate
