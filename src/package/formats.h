#pragma once

// What a package's members add up to. Each function takes a package whose members are read and sorted.

#include <string>

#include "archive/source.h"
#include "model/package.h"
#include "package/containers.h"

namespace wheelgate {

// Fills in the name, version, tags, metadata and site paths.
void describe_wheel(Package& package);
// Adds a Flaw wherever RECORD and the members disagree.
void verify_record(Package& package, const Reopen& reopen);

bool has_conda_metadata(const Package& package);
void describe_conda(Package& package);
// Adds a defect for each tar of a .conda that is not named after the package.
void check_conda_components(Package& package, const std::vector<std::string>& components);
// Adds a Flaw wherever info/paths.json and the members disagree.
void verify_conda_paths(Package& package);

// The rows of a RECORD file, each with at least its path.
std::vector<std::vector<std::string>> record_rows(std::string_view text);
// Fills in the distributions of an environment or image, whose members have their site paths.
void describe_distributions(Package& package);

// Makes the package an sdist if it has the layout of one.
void describe_if_sdist(Package& package);

// Whether a saved image would keep a layer under this name.
bool is_layer_name(std::string_view path);
bool has_image_layout(const Package& package);
// Replaces the members of a saved image by those of its file system. The image is a tar, or a folder.
void read_image(const Source& tar, Codec codec, Scanner& scanner, Package& package);
void read_image(const std::string& folder, Scanner& scanner, Package& package);

}  // namespace wheelgate
