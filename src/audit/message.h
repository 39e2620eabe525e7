#pragma once

// What a worker process tells its supervisor. Both run the same program, so the encoding is no stored format.

#include "engine/fact_summary.h"
#include "model/index.h"
#include "model/outcome.h"

namespace wheelgate {

// What is kept of some inputs once they have been read and judged.
struct Results {
  Audit audit;
  std::vector<FactSummary> summaries;
};

struct Message {
  enum class Kind { started_alongside, read_alongside, started, progress, finished };
  Kind kind = Kind::started;
  uint64_t number = 0;  // the input's index, or for `progress` a count of bytes
  Results results;
  std::optional<Problem> failure;
  std::vector<std::string> secrets;  // for the redactor
  PublishedFile fetched;             // what fetching the input showed, if it is on an index
};

std::string encode_message(const Message& message);
Message decode_message(std::string_view bytes);

}  // namespace wheelgate
