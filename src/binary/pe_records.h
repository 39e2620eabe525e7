#pragma once

// The records of a PE file that LIEF parses. It gets each one alone, and so never holds a copy of a large file.

#include "binary/pe_file.h"
#include "binary/request.h"
#include "model/binary.h"

namespace wheelgate {

// Fills in those that the request asks for. Windows loads a file whose version resource or signature is damaged, so
// that is no Error.
void read_pe_records(const PeFile& pe, const Request& request, PeDetails& details);

}  // namespace wheelgate
