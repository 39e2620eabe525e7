#pragma once

// Which libraries a package brings with it, and which C library it leaves to the system.

#include "analysis/analysis.h"
#include "model/platform.h"
#include "model/scan_plan.h"

namespace wheelgate {

// Whether a file that `needer` could load has that name or soname: in the package, or also in those alongside. Whether
// the loader will find it is a question for the load graph.
bool is_bundled(const Analysis& analysis, const Binary& needer, std::string_view library);
bool is_supplied(const Analysis& analysis, const Binary& needer, std::string_view library);

// Whether one of a conda package's binaries spells out the library's name and does not link it, and so may open it
// while it runs. The scan must have had `library_mentions` among its probes for strings.
bool is_opened_by_binary(const Analysis& analysis, std::string_view library);
Probe library_mentions();

// The C library that an ELF file names, whoever supplies it.
Libc named_libc(const Binary& binary);
// The C library that the file takes from the system; `unstated` if it is static, or the package brings its own.
Libc libc_of(const Analysis& analysis, const Binary& binary);

// glibc's dynamic loader, which every process has.
bool is_glibc_loader(std::string_view soname);
// musl, which is its own loader, by a name that only musl has.
bool is_musl_libc(std::string_view soname);

}  // namespace wheelgate
