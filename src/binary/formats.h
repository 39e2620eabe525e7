#pragma once

// One reader for each format. Each takes a file that starts with its magic.

#include <array>
#include <string_view>

#include "binary/read.h"
#include "binary/request.h"

namespace wheelgate {

Code read_elf(std::string_view file, const Request& request);
Code read_macho(std::string_view file, const Request& request);
Code read_fat(std::string_view file, const Request& request);
Code read_pe(std::string_view file, const Request& request);
Code read_wasm(std::string_view file, const Request& request);

constexpr std::array<std::string_view, 4> thin_macho_magics{"\xcf\xfa\xed\xfe", "\xce\xfa\xed\xfe", "\xfe\xed\xfa\xcf",
                                                            "\xfe\xed\xfa\xce"};

// Whether it is LLVM's bitcode, bare or in Apple's wrapper.
bool is_bitcode(std::string_view file);

// The last step of each reader: adds what is found in the same way in every format.
Code finish(Binary binary, std::string_view slice, const Request& request);

// Whether CUDA, HIP, SYCL or OpenMP keeps device code in a section of this name.
bool is_gpu_section(std::string_view name);

}  // namespace wheelgate
