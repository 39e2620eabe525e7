#include "base/hash.h"

#include <algorithm>
#include <utility>

// SHA-256 is called directly. Through EVP, OpenSSL first reads the host's settings and sets up its providers, which is
// a twentieth of a small audit.
#define OPENSSL_SUPPRESS_DEPRECATED
#include <openssl/evp.h>
#include <openssl/sha.h>

#include "base/error.h"

namespace wheelgate {
namespace {

const EVP_MD* find_algorithm(std::string_view name) {
  static constexpr std::pair<std::string_view, const EVP_MD* (*)()> others[] = {
      {"md5", EVP_md5},           {"sha1", EVP_sha1},          {"sha224", EVP_sha224},     {"sha384", EVP_sha384},
      {"sha512", EVP_sha512},     {"sha3_224", EVP_sha3_224},  {"sha3_256", EVP_sha3_256}, {"sha3_384", EVP_sha3_384},
      {"sha3_512", EVP_sha3_512}, {"blake2b", EVP_blake2b512}, {"blake2s", EVP_blake2s256}};
  for (const auto& [known, algorithm] : others) {
    if (known == name) return algorithm();
  }
  return nullptr;
}

template <size_t Size>
std::array<uint8_t, Size> digest_of(std::string_view algorithm, std::string_view bytes) {
  Hasher hasher(algorithm);
  hasher.update(bytes);
  std::array<uint8_t, Size> digest{};
  std::ranges::copy(hasher.finish(), digest.begin());
  return digest;
}

}  // namespace

struct Hasher::State {
  SHA256_CTX usual;
  std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)> other{nullptr, EVP_MD_CTX_free};
};

Hasher::Hasher(std::string_view algorithm) : state_(new State, [](State* state) { delete state; }) {
  SHA256_Init(&state_->usual);
  if (algorithm == "sha256") return;
  state_->other.reset(EVP_MD_CTX_new());
  if (EVP_DigestInit_ex(state_->other.get(), find_algorithm(algorithm), nullptr) != 1) {
    fail(ErrorKind::unsupported, "the hash algorithm '{}' is not available", algorithm);
  }
}

void Hasher::update(std::string_view bytes) {
  if (state_->other) {
    EVP_DigestUpdate(state_->other.get(), bytes.data(), bytes.size());
  } else {
    SHA256_Update(&state_->usual, bytes.data(), bytes.size());
  }
}

std::vector<uint8_t> Hasher::finish() {
  std::vector<uint8_t> digest(EVP_MAX_MD_SIZE);
  unsigned size = SHA256_DIGEST_LENGTH;
  if (state_->other) {
    EVP_DigestFinal_ex(state_->other.get(), digest.data(), &size);
  } else {
    SHA256_Final(digest.data(), &state_->usual);
  }
  digest.resize(size);
  return digest;
}

bool is_known_hash(std::string_view algorithm) { return algorithm == "sha256" || find_algorithm(algorithm) != nullptr; }

std::array<uint8_t, 32> sha256(std::string_view bytes) { return digest_of<32>("sha256", bytes); }
std::array<uint8_t, 20> sha1(std::string_view bytes) { return digest_of<20>("sha1", bytes); }

std::string slow_fingerprint(std::string_view secret, std::string_view salt) {
  // Baselines store the result, so neither number may change.
  constexpr int rounds = 50'000;
  std::array<uint8_t, 4> key{};
  if (PKCS5_PBKDF2_HMAC(secret.data(), static_cast<int>(secret.size()), reinterpret_cast<const uint8_t*>(salt.data()),
                        static_cast<int>(salt.size()), rounds, EVP_sha256(), key.size(), key.data()) != 1) {
    fail(ErrorKind::unsupported, "PBKDF2 is not available");
  }
  return to_hex(key);
}

std::string to_hex(std::span<const uint8_t> digest) {
  constexpr std::string_view hex_digits = "0123456789abcdef";
  std::string hex;
  for (const uint8_t byte : digest) hex.append({hex_digits[byte >> 4], hex_digits[byte & 15]});
  return hex;
}

std::string to_base64(std::span<const uint8_t> digest) {
  std::string encoded((digest.size() + 2) / 3 * 4, '\0');
  EVP_EncodeBlock(reinterpret_cast<uint8_t*>(encoded.data()), digest.data(), static_cast<int>(digest.size()));
  std::erase(encoded, '=');
  std::ranges::replace(encoded, '+', '-');
  std::ranges::replace(encoded, '/', '_');
  return encoded;
}

}  // namespace wheelgate
