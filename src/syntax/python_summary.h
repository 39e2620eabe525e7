#pragma once

#include <string_view>

#include "model/python_summary.h"

namespace wheelgate {

// Source that is not valid gives what can be made out. Throws a `limit` Error if the summary outgrows `text-size`.
PythonSummary summarize_python(std::string_view source);

// About the memory that it takes.
uint64_t size_of(const PythonSummary& summary);

}  // namespace wheelgate
