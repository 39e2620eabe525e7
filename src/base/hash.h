#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace wheelgate {

// A digest of bytes that arrive in pieces.
class Hasher {
 public:
  // `algorithm` is spelled as in Python's hashlib. Throws an `unsupported` Error for one that is not known.
  explicit Hasher(std::string_view algorithm = "sha256");

  void update(std::string_view bytes);
  std::vector<uint8_t> finish();

 private:
  struct State;
  std::unique_ptr<State, void (*)(State*)> state_;
};

bool is_known_hash(std::string_view algorithm);

std::array<uint8_t, 32> sha256(std::string_view bytes);
std::array<uint8_t, 20> sha1(std::string_view bytes);

// A short name for a secret that is slow to work out, so that it is of little use for guessing a weak password.
std::string slow_fingerprint(std::string_view secret, std::string_view salt);

// Lower case.
std::string to_hex(std::span<const uint8_t> digest);
// URL-safe and unpadded, as in a wheel's RECORD.
std::string to_base64(std::span<const uint8_t> digest);

}  // namespace wheelgate
