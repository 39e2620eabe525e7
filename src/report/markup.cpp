#include "report/markup.h"

#include "base/text.h"
#include "report/terminal.h"

namespace wheelgate {

std::string xml_escaped(std::string_view text) {
  const std::string tagless = replace_all(replace_all(replace_all(text, "&", "&amp;"), "<", "&lt;"), ">", "&gt;");
  return replace_all(tagless, "\"", "&quot;");
}

std::string printable_lines(std::span<const std::string> items) {
  std::string out;
  for (const std::string& item : items) out.append(printable(item)) += '\n';
  return out;
}

std::string clipped(std::string_view text, size_t size) {
  if (text.size() <= size) return std::string(text);
  while (size > 0 && (static_cast<unsigned char>(text[size]) & 0xC0U) == 0x80) --size;
  return std::string(text.substr(0, size)) + "...";
}

std::string general_command(const Rule& rule) {
  return replace_all(replace_all(rule.see, "{file}", "FILE"), "{package}", "PACKAGE");
}

std::string web_link(const Rule& rule) {
  static const Pattern address(R"(re:^https?://[\w.~:/?#@!$&'()*+,;=%-]+$)");
  return address.matches(rule.link) ? rule.link : "";
}

}  // namespace wheelgate
