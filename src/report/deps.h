#pragma once

#include "model/install_plan.h"
#include "report/terminal.h"

namespace wheelgate {

// `findings` is the report on the wheels' contents, in the same format. It is empty without --deep.
std::string render_deps(const DepsAnswer& answer, std::string_view findings, const Painter& paint);
std::string render_deps_as_json(const DepsAnswer& answer, std::string_view findings);

}  // namespace wheelgate
