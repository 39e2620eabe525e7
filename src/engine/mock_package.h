#pragma once

#include "engine/reading.h"

namespace wheelgate {

struct MockPackage {
  Package package;
  GivenFacts given;
};

// Builds the package that the keys `package`, `given`, `headers` and `flaws` of a rule's test describe.
MockPackage mock_package(const Tree& test, const Policy& policy);

}  // namespace wheelgate
