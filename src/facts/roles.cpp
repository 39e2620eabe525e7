#include <algorithm>

#include "analysis/roles.h"
#include "analysis/test_data.h"
#include "facts/fact.h"
#include "imports/optional_imports.h"
#include "loader/linkage.h"

namespace wheelgate {
namespace {

void roles(const Context& context, const Member& member, Sink& sink) {
  const auto [role, exemption] = info_of(context, member);
  const auto is_imported = [&](const Binary& binary) { return is_loaded_by_import(context, binary); };
  const auto word = [](bool holds) { return holds ? "true" : "false"; };
  sink.add({.text = std::string(to_string(role)),
            .attributes = {
                {"test", word(is_test_data(context, member))},
                {"exempt", std::string(to_string(exemption))},
                {"imported", member.binaries.empty() ? "" : word(std::ranges::any_of(member.binaries, is_imported))},
                {"optional", role == Role::module ? word(has_fallback(context, member)) : ""}}});
}

const RegisterFacts roles_facts{
    {.name = "role",
     .summary = "What each file is to all rules: program, module for a Python extension, library, python, script, "
                "metadata or data. `test` is true for a test, an example or documentation that the package does not "
                "use. `exempt` is test-data, launcher or sysroot for a file that is not run where the package is "
                "installed. For a binary, `imported` says whether importing the package's modules loads it; for a "
                "module, `optional` says whether every import of it has a fallback.",
     .attributes = {"test", "exempt", "imported", "optional"},
     .reads = Reads::binaries,
     .of_file = roles},
};

}  // namespace

}  // namespace wheelgate
