#pragma once

// What a package says about its licences, and the licence files that it ships.

#include "analysis/components.h"
#include "knowledge/publishing.h"

namespace wheelgate {

// What keeps `value` from being an SPDX licence expression; empty if it is one.
std::string license_expression_fault(std::string_view value, const CoreMetadataTable& table);

// The ways to satisfy an expression that has no parentheses: "A AND B OR C" gives {A, B} and {C}.
std::vector<std::vector<std::string>> license_choices(std::string_view expression);

// The short statements of the metadata, most exact first: License-Expression, License and the classifiers, or conda's
// `license`. Of a License field that holds a whole text, only the start counts.
std::vector<std::string> license_labels(const Package& package);
// The start of a licence's text, on one line, which is where it has its title.
std::string license_heading(std::string_view license);

// The members that hold a licence or notices: by their names and folders, or because License-File lists them.
const std::vector<const Member*>& license_files(const Analysis& analysis);
bool has_license_file(const Analysis& analysis);
// Whether the License field holds a whole text, and not just a name.
bool has_license_text_in_metadata(const Package& package);

// Whether the path or text of a licence file names the component. The scan must have had `license_texts`.
bool is_named_in_license_files(const Analysis& analysis, const Component& component);
Probe license_texts();

}  // namespace wheelgate
