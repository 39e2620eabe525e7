#pragma once

// The three ways in which members are stored. What they add up to is the business of formats.h.

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "archive/codec.h"
#include "archive/source.h"
#include "archive/stream.h"
#include "archive/tar.h"
#include "model/package.h"
#include "model/packing.h"
#include "package/scanner.h"

namespace wheelgate {

// Opens a member's bytes once more, by its path.
using Reopen = std::function<Reader(const std::string& path)>;

// Without a leading "./" or a trailing "/". Empty for the archive's own root.
std::string member_path(std::string_view name);

// Sorts the members by path. Of several with one path it keeps the last, as unpacking would.
void settle_members(Package& package);

// For a stream whose size is known to be within a limit.
std::string read_whole(Reader reader);

// Adds a zip's members and flaws. A wheel's members are what installers make of them. `source` must outlive the result.
Reopen scan_zip(const Source& source, Scanner& scanner, Package& package);

// Adds the members of the two tars in a .conda, and returns the names of those.
std::vector<std::string> scan_conda_zip(const Source& source, Scanner& scanner, Package& package);

// Decompresses a tar, ahead of its reader if a thread is free.
Chunks unpack_tar(Codec codec, Reader packed, const Scanner& scanner, PackingCurve* curve = nullptr);

// A tar's members, in its order. A hard link has the content of its target. `open` gives the packed bytes, from the
// start.
std::vector<Member> scan_tar(Codec codec, const std::function<Reader()>& open, Scanner& scanner,
                             EndMark end_mark = EndMark::required, std::vector<Flaw>* flaws = nullptr);

// Adds all that is below a folder, but for the top-level folders named. No link is followed.
Reopen scan_tree(const std::string& root, const std::vector<std::string>& left_out, Scanner& scanner, Package& package);

// Scans the files among `members` in parallel, largest first. `open` takes an index, and returns null to leave one
// unread. A member whose stream is damaged gets a Problem.
void scan_files(std::vector<Member>& members, Scanner& scanner, const std::function<Reader(size_t)>& open);

}  // namespace wheelgate
