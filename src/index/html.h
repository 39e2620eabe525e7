#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>

namespace wheelgate {

struct HtmlTag {
  std::string name;                               // in lower case, as the attributes' names are
  std::map<std::string, std::string> attributes;  // with character references decoded
};

// The start tags, less those in comments and scripts. A page that ends inside any of the three is `malformed`.
void for_each_start_tag(std::string_view html, const std::function<void(HtmlTag&)>& visit);

}  // namespace wheelgate
