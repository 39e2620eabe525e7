#pragma once

// The lists that compilers and distributions put into a binary, to say what it was made from.

#include <string_view>
#include <vector>

#include "base/bytes.h"
#include "binary/budget.h"
#include "model/binary.h"
#include "model/component.h"

namespace wheelgate {

// Each takes the contents of its section. It throws a `malformed` Error for damage, and a `limit` Error for a record
// that is over `record-size`.
std::vector<RecordedComponent> read_cargo_auditable(Bytes section);
std::vector<RecordedComponent> read_go_build_info(Bytes section);
std::vector<RecordedComponent> read_package_note(Bytes section);
std::vector<RecordedComponent> read_debug_link(Bytes section);

// Adds what each of the binary's records holds, or why it could not be read. Loaders never look at them, so their
// damage is no fault of the binary as a whole.
void read_records(std::string_view slice, const Binary& binary, Budget& budget, ComponentTraces& traces);

}  // namespace wheelgate
