#pragma once

#include "archive/stream.h"

namespace wheelgate {

// Decodes up to `jobs` blocks at once. Damage is a `malformed` Error, the same one for any number of jobs.
Reader bzip2_reader(Reader compressed, unsigned jobs);

}  // namespace wheelgate
