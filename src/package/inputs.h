#pragma once

#include <string>

#include "model/package.h"

namespace wheelgate {

// What a folder is, going by the files that mark each format. `tree` if there are none.
PackageFormat format_of_folder(const std::string& folder);

// Whether a file is named like a wheel, a conda package or an sdist.
bool is_package_name(std::string_view name);
// Whether a file is named like an archive, or like what is published beside one: a checksum, a signature, an index.
bool is_archive_name(std::string_view name);
bool is_companion_name(std::string_view name);

// Whether the folder is itself a site-packages folder, or one that `pip install --target` filled.
bool is_site_packages(const std::string& folder);

// The last part of a path, also for "." and "dist/".
std::string input_name(const std::string& path);

}  // namespace wheelgate
