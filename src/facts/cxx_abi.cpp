#include "analysis/cxx_interfaces.h"
#include "facts/fact.h"

namespace wheelgate {
namespace {

void abis(const Context& context, Sink& sink) {
  for (const CxxInterface& interface : cxx_interfaces_of(context)) {
    for (size_t abi = 0; abi < interface.uses.size(); ++abi) {
      if (interface.uses[abi].count == 0) continue;
      sink.add({.text = abi == 0 ? "old" : "cxx11",
                .file = interface.member->path,
                .attributes = {{"symbols", std::to_string(interface.uses[abi].count)}}});
    }
  }
}

const RegisterFacts cxx_abi_facts{
    {.name = "cxx-abi",
     .summary = "The libstdc++ ABI of an ELF file, old or cxx11, by the std::string and std::list in its strong "
                "exports and imports outside std. `symbols` is their number.",
     .attributes = {"symbols"},
     .reads = Reads::binaries,
     .of_package = abis},
};

}  // namespace

}  // namespace wheelgate
