#pragma once

// The values of a fact such as `export`, compressed. As Value objects, those of one large library take hundreds of
// megabytes, and a summary must hold them until every package has been read.

#include <functional>
#include <string>
#include <vector>

#include "model/value.h"

namespace wheelgate {

// Each block can be unpacked by itself. It keeps the text, file, detail and attributes of its values.
using PackedValues = std::vector<std::string>;

class ValuePacker {
 public:
  void add(const Value& value);
  PackedValues finish() &&;

 private:
  void close_block();

  PackedValues blocks_;
  std::string open_block_;
};

// The value that `visit` gets is overwritten by the next.
void unpack_values(std::string_view block, const std::function<void(Value&)>& visit);

}  // namespace wheelgate
