#pragma once

// JSON that is too long to be kept as one Tree. tree.h has the rest.

#include <functional>
#include <string_view>

#include "base/tree.h"

namespace wheelgate {

// As `parse_json`, but each item of the list under the top-level `key` goes to `take`, and the list is left empty.
Tree parse_json(std::string_view json, std::string_view key, const std::function<void(const Tree&)>& take);

// Appends `text` as a JSON string.
void append_json_string(std::string& out, std::string_view text);

// Writes what `to_json` would, part by part. Within a table each part needs a key; elsewhere the key is empty.
class JsonWriter {
 public:
  void open_table(std::string_view key = {}) { open(key, "{}"); }
  void open_list(std::string_view key = {}) { open(key, "[]"); }
  void add(std::string_view key, const Tree& value);
  void push(const Tree& value) { add({}, value); }
  // Adds each entry of `table` to the table that is open.
  void add_entries(const Tree& table);
  void close();
  std::string finish() && { return std::move(out_ += '\n'); }

 private:
  void begin(std::string_view key);
  void open(std::string_view key, std::string_view brackets);

  std::string out_;
  std::string closers_;  // the bracket that ends each open table or list
};

}  // namespace wheelgate
