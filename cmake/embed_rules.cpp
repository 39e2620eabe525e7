// embed-rules OUTPUT VERSION FOLDER NAME...: writes the source behind src/policy/embedded.h.

#include <cstdio>
#include <exception>
#include <string>
#include <vector>

#include "base/files.h"
#include "base/text.h"
#include "platform/host.h"
#include "policy/packed_tree.h"
#include "syntax/toml.h"

namespace wheelgate {
namespace {

std::string literal_of(const Tree& tree) {
  std::string literal = "\"";
  for (const char c : tree ? pack_tree(tree) : "") {
    literal += is_alnum(c) || c == ' ' ? std::string(1, c) : text("\\{:03o}", static_cast<unsigned char>(c));
  }
  return literal + "\"sv";
}

std::string entry_for(const std::string& folder, const std::string& name) {
  const Tree whole = parse_toml(read_file(text("{}/{}", folder, name)), "rules/" + name);
  Tree document = Tree::table();
  document.origin = whole.origin;
  for (const auto& [key, value] : whole.entries()) {
    if (key != "test") document.add(key, value);
  }
  return text("{{\"{}\", {}, {}}},\n", name, literal_of(document), literal_of(whole["test"]));
}

constexpr std::string_view source = R"(#include "policy/embedded.h"
using namespace std::string_view_literals;
const std::string_view wheelgate::program_version = "{}";
std::span<const wheelgate::EmbeddedFile> wheelgate::embedded_files() {{
  static constexpr EmbeddedFile files[] = {{{}}};
  return files;
}}
)";

}  // namespace
}  // namespace wheelgate

int main(int argc, char** argv) try {
  using namespace wheelgate;
  std::string entries;
  for (int i = 4; i < argc; ++i) entries += entry_for(argv[3], argv[i]);
  write_file(argv[1], text(source, argv[2], entries));
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
