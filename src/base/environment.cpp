#include "base/environment.h"

#include "base/text.h"
#include "platform/host.h"

namespace wheelgate {

std::string variable(const char* name, std::string_view otherwise) {
  return std::string(trim(setting(name, std::string(otherwise))));
}

}  // namespace wheelgate
