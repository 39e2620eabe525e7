#include "syntax/path_mentions.h"

#include <random>

#include <doctest/doctest.h>

#include "base/text.h"

namespace wheelgate {
namespace {

// "LINE:PATH" for each, with "?" after those that do not reach every consumer.
std::string listed(const std::vector<PathMention>& mentions) {
  std::vector<std::string> parts;
  parts.reserve(mentions.size());
  for (const PathMention& mention : mentions) {
    parts.push_back(text("{}:{}{}", mention.line, mention.path, mention.use == PathMention::Use::passed ? "" : "?"));
  }
  return join(parts, " ");
}

std::string linked(std::string_view value) {
  return listed(paths_in_cmake(text("set_target_properties(a PROPERTIES INTERFACE_LINK_LIBRARIES {})", value)));
}

TEST_CASE("a CMake list gives its absolute items") {
  CHECK(linked(R"("a;/opt/a.so;${ROOT}/b.so;-L/opt/lib -lc")") == "1:/opt/a.so 1:/opt/lib");
  CHECK(linked(R"("\$<LINK_ONLY:/opt/a.so>;\$<\$<CONFIG:Debug>:C:/b.lib>")") == "1:/opt/a.so 1:C:/b.lib");
  CHECK(linked(R"("C:\\Program Files\\a.lib")") == "1:C:/Program Files/a.lib");
  CHECK(linked("[=[/opt/]]a.so]=]") == "1:/opt/]]a.so");
  CHECK(linked(R"("$<INSTALL_PREFIX>/a;$<TARGET_FILE_DIR:a>/b;$<BUILD_INTERFACE:/src/a>;/EHsc;/DA=b/c")").empty());
}

TEST_CASE("CMake comments and strings hide commands") {
  CHECK(listed(paths_in_cmake("\xEF\xBB\xBF#[==[\nlink_libraries(/a/b) ]]\n]==] LINK_LIBRARIES (\r\n"
                              "  # /c/d )\n  /e/f #[[ /g/h ]] /i/j)\n"
                              "message(\"\\\" link_libraries(/k/l)\")\nlink_libraries(/m/n")) == "5:/e/f 5:/i/j");
}

TEST_CASE("only paths that CMake uses unchecked count") {
  CHECK(listed(paths_in_cmake("if((A) AND EXISTS /a/b)\nif(B)\nendif()\nlink_libraries(/a/b)\nelse()\n"
                              "set_property(TARGET a APPEND PROPERTY IMPORTED_LOCATION /c/d)\nendif()\n"
                              "if(NOT A_LIBS)\nset(A_LIBS /e/f)\nendif()\nset(B_LIBS /g/h CACHE PATH x)\n"
                              "set(SEARCH /i/j)\nset(C_INCLUDE_DIR /k/l)\nset(_IMPORT_PREFIX /m/n)")) ==
        "6:/c/d 13:/k/l? 14:/m/n");
}

TEST_CASE("a .pc file gives the paths that its flags use") {
  CHECK(listed(paths_in_pkg_config("prefix=/build\nloop=${loop}\nlibdir=${prefix}/lib\nconfdir=/etc/a\n"
                                   "URL: https://host.invalid/a\nLibs: -L${libdir}${loop} \\\n /opt/a.so # /b/c\n"
                                   "Libs.private: -L/d/e\nCflags: -DDIR=/f/g -I\"/h i\" -I${pcfiledir}/..")) ==
        "1:/build? 6:/opt/a.so 8:/d/e? 9:/h i");
}

TEST_CASE("a .la file gives its dependencies and its folder") {
  CHECK(listed(paths_in_libtool("# /a/b\ndependency_libs=' -L=/usr/x /c/libd.la -lm'\nlibdir='/e/f'")) ==
        "2:/c/libd.la 3:/e/f?");
}

TEST_CASE("any text gives only absolute paths") {
  const std::vector<std::string_view> pieces = split(
      "link_libraries(|set_property(|PROPERTY |if(|endif()|Libs:|a=|${a}|$<|[=[|]=]|(|)|\"|\\|#|\n| |;|:|/a|C|>", '|');
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
  for (int round = 0; round < 3000; ++round) {
    std::string content;
    for (int i = 0; i < 20; ++i) content += pieces[random() % pieces.size()];
    for (const auto find : {paths_in_cmake, paths_in_pkg_config, paths_in_libtool}) {
      for (const PathMention& mention : find(content)) REQUIRE((mention.path[0] == '/' || mention.path[1] == ':'));
    }
  }
}

}  // namespace
}  // namespace wheelgate
