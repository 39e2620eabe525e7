#pragma once

#include "base/needles.h"
#include "base/pattern.h"

namespace wheelgate {

// rules/data/secrets.toml, compiled. That file explains the fields.

inline constexpr std::string_view private_key_kind = "private-key";

struct SecretKind {
  std::string name;
  std::vector<Pattern> files;  // none: every file
  std::vector<Pattern> patterns;
  std::vector<Pattern> unless;
  bool is_certain = true;
  bool is_whole_word = false;
  bool is_random = false;
  bool is_in_urls = false;
  bool is_spared_in_tests = false;
};

struct SecretTable {
  explicit SecretTable(std::vector<SecretKind> all_kinds);

  // Those with `files` that apply to the file at `path`.
  std::vector<const SecretKind*> kinds_for(std::string_view path) const;
  // Null for a private key.
  const SecretKind* find(std::string_view name) const;

  std::vector<SecretKind> kinds;
  std::vector<Pattern> placeholders;
  std::vector<Pattern> published_keys;
  std::vector<Pattern> example_context;
  std::vector<Pattern> test_context;

  // Every credential of a kind with no `files` holds one of these, unless some pattern has no literal part.
  NeedleSet needles;
  NeedleSet needles_with_utf16;
  bool lacks_needle = false;
};

}  // namespace wheelgate
