#include "base/demangle.h"

#include <llvm/Demangle/Demangle.h>

namespace wheelgate {

std::string demangle(std::string_view raw) { return llvm::demangle(raw); }

std::string mangled_needle(const Pattern& /*pattern*/) { return ""; }

}  // namespace wheelgate
