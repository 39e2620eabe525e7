#include "base/error.h"

#include "base/text.h"

namespace wheelgate {

void throw_error(ErrorKind kind, fmt::string_view format, fmt::format_args args) {
  throw Error(kind, format_arguments(format, args));
}

}  // namespace wheelgate
