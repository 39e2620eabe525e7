#pragma once

// What `inspect` prints.

#include <map>
#include <string>

#include "engine/reading.h"
#include "model/identity.h"
#include "report/terminal.h"

namespace wheelgate {

struct Inspection {
  Identity identity;
  std::map<std::string, Reading, std::less<>> facts;
};

// Every value of every fact, a line each.
std::string render_facts(const Inspection& inspection, const Painter& paint);
std::string render_facts_as_json(const Inspection& inspection);

}  // namespace wheelgate
