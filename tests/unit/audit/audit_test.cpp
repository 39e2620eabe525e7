#include "audit/audit.h"

#include <filesystem>

#include <doctest/doctest.h>
#include <unistd.h>

#include "audit/message.h"
#include "base/text.h"
#include "platform/host.h"

using namespace wheelgate;

namespace {

// A folder of three scripts.
struct Folder {
  Folder() {
    std::filesystem::create_directory(paths[0]);
    for (const char* name : {"/a.py", "/b.py", "/c.py"}) write_file(paths[0] + name, "x = 1\n");
  }
  Folder(Folder&&) = delete;
  ~Folder() { std::filesystem::remove_all(paths[0]); }

  std::vector<std::string> paths{std::filesystem::temp_directory_path() / text("wheelgate-audit-{}", getpid())};
};

}  // namespace

TEST_CASE_FIXTURE(Folder, "two audits in one process have their own limits") {
  Run strict{.rules = {.config = "/dev/null"}, .jobs = 2};
  Run lenient = strict;
  strict.limits.set("members=2");
  for (int round = 0; round < 2; ++round) {
    const Audit refused = check(strict, paths).audit;
    CHECK(refused.verdict == Verdict::incomplete);
    REQUIRE(refused.errors.size() == 1);
    CHECK(refused.errors[0].message ==
          "the number of members is over the limit of 2; raise it with --limit members=VALUE");
    CHECK(check(lenient, paths).audit.verdict == Verdict::pass);
  }
  CHECK(value_of(Limit::members) == 1'000'000);
}

TEST_CASE_FIXTURE(Folder, "a run's redactor knows the credentials of that run only") {
  const std::string password = "aZ3kQ9xW7pL2";
  write_file(paths[0] + "/c.py", text("#!/bin/fetch https://ci:{}@example.invalid\n", password));
  Run run{.rules = {.config = "/dev/null"}};
  const Run other;
  check(run, paths);
  CHECK(run.redactor.hidden(password) == "***");
  CHECK(other.redactor.hidden(password) == password);
}

TEST_CASE("a worker's message arrives as it was sent") {
  const Value value{.text = std::string("\0\xff", 2), .attributes = {{"a", "b"}}, .notes = {"", "c"}};
  Message sent{.kind = Message::Kind::finished, .number = 7, .fetched = {.size = 0, .hashes = {{"md5", "0f"}}}};
  sent.results.summaries.emplace_back().readings["path"].values = {value,
                                                                   {.secret_hash = std::make_shared<std::string>("h")}};
  const Message received = decode_message(encode_message(sent));
  const std::vector<Value>& values = received.results.summaries.at(0).readings.at("path").values;
  CHECK(values.at(0) == value);
  CHECK(*values.at(1).secret_hash == "h");
  CHECK(received.fetched.size == 0);
  CHECK(received.fetched.hashes == sent.fetched.hashes);
  CHECK_FALSE(received.failure);
}
