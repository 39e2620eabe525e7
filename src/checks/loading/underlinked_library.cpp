#include "checks/loading/symbol_faults.h"
#include "facts/applicability.h"

namespace wheelgate {
namespace {

const RegisterFacts underlinked_library_facts{
    {.name = "underlinked-symbol",
     .summary = "Each import that is defined by a library which its file does not link, directly or through others.",
     .attributes = {"harm", "raw", "cause", "library"},
     .reads = Reads::loading,
     .skip = unless_something_loads,
     .of_package = faults_of_kind<Kind::underlinked>},
};

}  // namespace

}  // namespace wheelgate
