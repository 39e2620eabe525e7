#include "binary/components.h"

#include <set>

#include "binary/constants.h"
#include "binary/function_values.h"
#include "binary/records.h"
#include "binary/strings.h"

namespace wheelgate {
namespace {

std::set<std::string> find_component_strings(std::string_view slice, const Binary& binary, const Request& request) {
  const ComponentSignatures& signatures = *request.components();
  std::set<std::string> strings;
  for (EmbeddedString& banner : find_strings(slice, binary.sections, signatures.banners, request, &signatures.needles))
    strings.insert(std::move(banner.text));
  std::vector<Pattern> lone;
  for (const auto& [banners, pattern] : signatures.lone_strings) {
    if (std::ranges::any_of(strings, [&](const std::string& found) { return find_match(banners, found) != nullptr; }))
      lone.push_back(pattern);
  }
  for (EmbeddedString& string : find_strings(slice, binary.sections, lone, request))
    strings.insert(std::move(string.text));
  return strings;
}

void read_definitions(std::string_view slice, const Binary& binary, const Request& request, ComponentTraces& traces) {
  const std::vector<Request::Definition> definitions = request.take_definitions();
  if (definitions.empty()) return;
  const CodeMap code(slice, binary.sections);
  const AddressSpace data(slice, binary, request.budget());
  for (const auto& [name, address, is_function] : definitions) {
    if (request.components()->markers.contains(name)) {
      if (is_function) traces.markers.emplace_back(name);
      continue;
    }
    const auto add = [&](std::string value, bool is_number) {
      request.budget().hold(2 * entry_cost + value.size());
      if (!value.empty()) traces.values.push_back({std::string(name), std::move(value), is_number});
    };
    if (!is_function) {
      add(std::string(data.string_at(address)), false);
      if (const std::optional<uint64_t> target = data.pointer_at(address))
        add(std::string(data.string_at(*target)), false);
      if (data.at(address).size() >= 4) add(std::to_string(data.at(address).u32(0)), true);
    } else if (const std::optional<uint64_t> number = returned_constant(binary, code, address)) {
      add(std::to_string(*number), true);
      // Code that is not position-independent loads the address of a string as a number.
      add(std::string(data.string_at(*number)), false);
    } else {
      for (const std::string& found : texts_of_function(binary, address, code, data, request.budget()))
        add(found, false);
    }
  }
}

}  // namespace

void trace_components(std::string_view slice, const Request& request, Binary& binary) {
  if (request.components() == nullptr || !is_loadable(binary)) return;
  for (const Symbol& symbol : binary.exports) {
    if (symbol.library.empty() && symbol.address != 0)
      request.note_definition(symbol.name, symbol.address, symbol.type == SymbolType::function);
  }
  ComponentTraces traces;
  traces.strings.append_range(find_component_strings(slice, binary, request));
  read_definitions(slice, binary, request, traces);
  read_records(slice, binary, request.budget(), traces);
  const bool is_empty = traces.strings.empty() && traces.markers.empty() && traces.values.empty() &&
                        traces.recorded.empty() && traces.faults.empty();
  if (!is_empty) binary.traces = std::make_shared<const ComponentTraces>(std::move(traces));
}

}  // namespace wheelgate
