#pragma once

#include "model/value.h"

namespace wheelgate {

// The attribute from which many rules take their severity: an error only where someone is certain to get hurt.
inline Attribute harm(bool is_certain) { return {"harm", is_certain ? "certain" : "possible"}; }

}  // namespace wheelgate
