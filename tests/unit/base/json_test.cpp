#include "base/json.h"

#include <doctest/doctest.h>

#include "base/error.h"

namespace wheelgate {

TEST_CASE("of a repeated key the last value counts") {
  const Tree tree = parse_json(R"({"a": 1, "b": [true, null, 1.50, 18446744073709551615], "a": "last"})");
  CHECK(tree.entries().size() == 2);
  CHECK(tree["a"].string() == "last");
  CHECK(tree["b"].items()[2].scalar() == "1.50");
  CHECK(tree["b"].items()[3].is(Tree::Kind::real));
}

TEST_CASE("only the named list at the top is streamed") {
  std::vector<std::string> taken;
  const Tree tree = parse_json(R"({"x": {"files": [0]}, "files": [{"files": [1]}, [2]], "y": [3]})", "files",
                               [&](const Tree& item) { taken.push_back(to_json(item)); });
  CHECK(taken == std::vector{to_json(parse_json(R"({"files": [1]})")), to_json(parse_json("[2]"))});
  CHECK(to_json(tree) == to_json(parse_json(R"({"x": {"files": [0]}, "files": [], "y": [3]})")));
}

TEST_CASE("invalid JSON is refused without being quoted") {
  CHECK_THROWS_WITH_AS(parse_json("{\"a\": \"hunter2"),
                       "invalid JSON: parse error at line 1, column 15: syntax error while parsing value - invalid "
                       "string: missing closing quote",
                       Error);
  CHECK_THROWS_AS(parse_json(std::string_view("{}\0{", 4)), Error);
  CHECK_THROWS_AS(parse_json(""), Error);
}

TEST_CASE("JSON holds no command for a CI runner") {
  CHECK(to_json("###[error]") == "\"#\\u0023#[error]\"\n");
  CHECK(parse_json(to_json("##vso[x] \\##[")).string() == "##vso[x] \\##[");
}

}  // namespace wheelgate
