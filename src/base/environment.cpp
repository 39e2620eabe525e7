#include "base/environment.h"

#include <cstdlib>

#include "base/text.h"

namespace wheelgate {

std::string variable(const char* name, std::string_view otherwise) {
  const char* value = std::getenv(name);
  return std::string(value != nullptr && *value != '\0' ? trim(value) : otherwise);
}

}  // namespace wheelgate
