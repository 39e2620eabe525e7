#pragma once

#include "archive/stream.h"

namespace wheelgate {

// Decodes several blocks at once. Damage is a `malformed` Error, the same one for any number of threads.
Reader bzip2_reader(Reader compressed);

}  // namespace wheelgate
