// One walk over the imports finds the faults of all these rules. src/imports/walk.h describes it.

#include "checks/python/import_faults.h"

namespace wheelgate {
namespace {

using Kind = ImportFault::Kind;

const RegisterFacts import_facts_facts{
    import_fault_fact<Kind::missing_module>("missing-module",
                                            "Each module that the package imports from itself and does not hold."),
    import_fault_fact<Kind::missing_name>(
        "missing-name",
        "Each name that the package imports or loads from one of its own modules, which does not define it."),
    import_fault_fact<Kind::invalid_source>("invalid-python",
                                            "Why a claimed Python cannot compile a module, for each such module."),
    import_fault_fact<Kind::too_new>(
        "python-too-new",
        "Each construct, and each module or name of the standard library, that a claimed Python does not have yet."),
    import_fault_fact<Kind::removed>(
        "removed-from-python",
        "Each module or name of the standard library that the package uses and that a claimed Python no longer has."),
    import_fault_fact<Kind::undeclared>(
        "undeclared-import",
        "Each top-level module that the package imports with no guard, and that neither the standard library, the "
        "package nor one of its requirements provides. Tests and optional integrations are left out."),
    import_fault_fact<Kind::missing_file>(
        "missing-data-file",
        "Each file that the code opens by a path that is spelled out, and that the package does not hold."),
};

}  // namespace
}  // namespace wheelgate
