#pragma once

#include <span>
#include <string>
#include <string_view>

#include "base/tree.h"

namespace wheelgate {

// Each node's origin is "name:line". Throws a `usage` Error with the same.
Tree parse_toml(std::string_view toml, const std::string& name);

// `value` as it would be written after an equals sign.
std::string to_toml(const Tree& value);

// Throws a `usage` Error that starts with where `node` was written.
[[noreturn]] void reject(const Tree& node, std::string_view message);

// Rejects `word`, written at `node`, unless it is one of `known`; `what` is a noun such as "key".
void expect_one_of(const Tree& node, std::string_view what, std::string_view word, std::span<const std::string> known);
void expect_keys(const Tree& table, std::span<const std::string> known, std::string_view what = "key");

}  // namespace wheelgate
