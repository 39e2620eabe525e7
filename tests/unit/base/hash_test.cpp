#include "base/hash.h"

#include <doctest/doctest.h>

#include "base/error.h"

using namespace wheelgate;

TEST_CASE("digests equal the published test vectors") {
  CHECK(to_hex(sha256("abc")) == "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
  CHECK(to_hex(sha1("abc")) == "a9993e364706816aba3e25717850c26c9cd0d89d");
  CHECK(to_base64(sha256("")) == "47DEQpj8HBSa-_TImW-5JCeuQeRkm5NMpJWZG3hSuFU");
}

TEST_CASE("an unknown hash algorithm is an error") {
  CHECK_FALSE(is_known_hash("crc32"));
  CHECK_THROWS_AS(Hasher("crc32"), Error);
}
