#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace wheelgate {

struct HtmlTag {
  std::string name;                               // in lower case, as the attributes' names are
  std::map<std::string, std::string> attributes;  // with character references decoded
};

// The start tags that have attributes, less those in comments and scripts. A page that ends inside one is `malformed`.
std::vector<HtmlTag> start_tags(std::string_view html);

}  // namespace wheelgate
