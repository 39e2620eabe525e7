#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "binary/code_map.h"
#include "binary/request.h"
#include "model/binary.h"

namespace wheelgate {

// No function of more bytes than this is taken for a constant.
constexpr uint64_t longest_getter = 64;

// What the function at the start of `code` returns, if that is all it does. A narrow result is zero-extended.
std::optional<uint64_t> returned_constant(Machine machine, std::string_view code);
// The same for the function at an address of the binary.
std::optional<uint64_t> returned_constant(const Binary& binary, const CodeMap& code, uint64_t address);

// Adds a symbol to Binary::constants, with no value yet, if the request asks for it.
void note_getter(std::string_view name, uint64_t address, const Request& request, Binary& binary);
// Gives each of those its value, or removes it.
void evaluate_constants(std::string_view slice, const Request& request, Binary& binary);

}  // namespace wheelgate
