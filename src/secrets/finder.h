#pragma once

#include <functional>
#include <span>
#include <string_view>

#include "secrets/table.h"

namespace wheelgate {

// Finds credentials in a piece of text or data. Both the search of packages and the redactor go by this.

struct SecretMatch {
  std::string_view kind;
  size_t start = 0;  // of the whole match
  std::string_view secret;
  // False for a placeholder, a published key or a part of a longer word. Those are hidden, but not reported.
  bool is_real = false;
  bool is_encrypted = false;
  bool is_called_example = false;
  bool is_called_test = false;
};

// How much text a match may need before and after its start.
inline constexpr size_t secret_lead = 4 << 10;
inline constexpr size_t secret_reach = 64 << 10;

struct SecretFinder {
  const SecretTable& table;
  std::span<const SecretKind* const> file_kinds;  // those that apply because of the file's name
  // In compiled files, strings follow each other with nothing between them, and may be UTF-16.
  bool is_data = false;
  std::function<void(const SecretMatch&)> found;

  // Reports the matches that start within [from, to).
  void search(std::string_view text, size_t from = 0, size_t to = std::string_view::npos) const;
};

// The base64 of a PEM body, from between whatever quotes it. Short runs are words, or the last line.
std::string base64_in(std::string_view body);

}  // namespace wheelgate
