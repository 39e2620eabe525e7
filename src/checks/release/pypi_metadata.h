#pragma once

#include "facts/fact.h"

namespace wheelgate {

// Adds values with the attribute `by`: `pypi`, or `twine` or `uv` where another client could still upload the file.
struct Refusals {
  Sink& sink;
  std::string file;

  void add(std::string value, std::string detail, std::string by = "pypi") const {
    sink.add(
        {.text = std::move(value), .file = file, .attributes = {{"by", std::move(by)}}, .detail = std::move(detail)});
  }
};

// What an upload is refused for in METADATA or PKG-INFO. `licence_folder` is as in check_core_metadata.
void check_upload_metadata(const Context& context, const std::string& licence_folder, Sink& sink);

}  // namespace wheelgate
