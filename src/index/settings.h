#pragma once

// Where the user's own installers get packages from. The program knows no address of its own.

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/tree.h"

namespace wheelgate {

using TomlParser = std::function<Tree(std::string_view toml, const std::string& name)>;

// What an installer on PATH prints, or nothing if it is missing or fails. `settings` are for its environment.
std::optional<std::string> ask_installer(std::vector<std::string> words, std::vector<std::string> settings = {});

// The main index, then the extra ones: from the variables of pip and uv, then their files, then what the `pip` on
// PATH says is its default. Throws a `usage` Error if there is none.
std::vector<std::string> configured_indexes(const TomlParser& parse_toml);

// The addresses of the conda client's channels, or of the one that is `wanted`: NAME or NAME/SUBDIR.
// Throws a `usage` Error if there is none.
std::vector<std::string> configured_channels(const std::string& wanted = "");

// The files of certificate authorities that the usual variables and pip's `cert` name.
std::vector<std::string> configured_certificates();

}  // namespace wheelgate
