#pragma once

// The commands that a report prints below a finding. Each can be pasted into a POSIX shell, in the folder of the audit.

#include "report/folding.h"
#include "report/report.h"

namespace wheelgate {

struct PrintedCommand {
  std::string_view label;  // "see it"
  std::string line;        // printable
};

// The command that mends the block's findings and the one that shows the first of them, where there are such. There
// are none if the package is not a file or folder on this machine.
std::vector<PrintedCommand> commands_for(const Report& report, const Block& block);

// A path as one word of a command.
std::string path_word(const std::string& path);

}  // namespace wheelgate
