#pragma once

#include "analysis/gpu_coverage.h"
#include "facts/fact.h"

namespace wheelgate {

void plan_gpu_code(const Probe& /*asked*/, const Knowledge& /*table*/, ScanPlan& plan);

Attribute support_of(const Coverage& coverage);

std::optional<SkipReason> unless_gpu_code(const Context& context);

const char* kind_name(GpuImage::Kind kind);

}  // namespace wheelgate
