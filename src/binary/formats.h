#pragma once

// One reader for each format. Each takes a file that starts with its magic.

#include <string_view>

#include "binary/read.h"
#include "binary/request.h"

namespace wheelgate {

Code read_elf(std::string_view file, const Request& request);

// The last step of each reader: adds what is found in the same way in every format.
void complete(Binary& binary, std::string_view slice, const Request& request);

// Whether CUDA, HIP, SYCL or OpenMP keeps device code in a section of this name.
bool is_gpu_section(std::string_view name);

}  // namespace wheelgate
