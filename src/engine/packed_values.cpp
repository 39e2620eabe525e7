#include "engine/packed_values.h"

#include "base/compress.h"

namespace wheelgate {
namespace {

constexpr size_t packed_block_size = 512 << 10;

void pack_count(std::string& out, size_t count) { out.append(reinterpret_cast<const char*>(&count), sizeof count); }

void pack_text(std::string& out, std::string_view text) {
  pack_count(out, text.size());
  out += text;
}

size_t unpack_count(std::string_view& in) {
  size_t count = 0;
  in.remove_prefix(in.copy(reinterpret_cast<char*>(&count), sizeof count));
  return count;
}

void unpack_text(std::string_view& in, std::string& text) {
  const size_t size = unpack_count(in);
  text = in.substr(0, size);
  in.remove_prefix(text.size());
}

}  // namespace

void ValuePacker::add(const Value& value) {
  for (const std::string* field : {&value.text, &value.file, &value.detail}) pack_text(open_block_, *field);
  pack_count(open_block_, value.attributes.size());
  for (const auto& [name, content] : value.attributes) {
    pack_text(open_block_, name);
    pack_text(open_block_, content);
  }
  if (open_block_.size() >= packed_block_size) close_block();
}

void ValuePacker::close_block() {
  blocks_.push_back(compress_quickly(open_block_));
  open_block_.clear();
}

PackedValues ValuePacker::finish() && {
  if (!open_block_.empty()) close_block();
  return std::move(blocks_);
}

void unpack_values(std::string_view block, const std::function<void(Value&)>& visit) {
  const std::string bytes = decompress_frame(block);
  Value value;
  for (std::string_view in = bytes; !in.empty();) {
    for (std::string* field : {&value.text, &value.file, &value.detail}) unpack_text(in, *field);
    value.attributes.resize(unpack_count(in));
    for (auto& [name, content] : value.attributes) {
      unpack_text(in, name);
      unpack_text(in, content);
    }
    visit(value);
  }
}

}  // namespace wheelgate
