#pragma once

#include <cstddef>
#include <functional>

namespace wheelgate {

// Calls `work` for 0 to `count` - 1, starting them in that order on up to `jobs` threads, the caller's among them.
// After a failure no more are started, and what the lowest index threw is thrown, as it would be with one job.
void parallel_for(size_t count, unsigned jobs, const std::function<void(size_t)>& work);

}  // namespace wheelgate
