// Credentials in text files. No part of one may reach a Value: reports end up in public logs.
//
// A token is found by a pattern of the table `secrets`. A private key is a PEM block (RFC 7468): a BEGIN line,
// optional "Name: value" headers, base64, and an END line. Inside JSON or source code its lines are quoted or escaped.

#include <algorithm>

#include "base/lines.h"
#include "base/search.h"
#include "base/text.h"
#include "facts/contents.h"

namespace wheelgate {
namespace {

constexpr std::string_view key_header = R"(re:-----BEGIN [A-Z0-9 ]*PRIVATE KEY)";
constexpr std::string_view dashes = "-----";

struct Signature {
  std::string name;
  std::vector<Pattern> files;  // none: every file
  std::vector<Pattern> patterns;
  std::vector<Pattern> unless;
  bool is_certain = true;
};

struct Knowledge {
  std::vector<Signature> signatures;
  std::vector<Pattern> placeholders;
  std::vector<Pattern> published_keys;
  std::vector<Pattern> example_context;
  Pattern header{key_header};
  bool is_test_tool = false;
};

Knowledge read_knowledge(const Tree& table) {
  Knowledge knowledge{.placeholders = patterns_of(table["placeholders"]),
                      .published_keys = patterns_of(table["published-keys"]),
                      .example_context = patterns_of(table["example-context"])};
  for (const auto& [name, row] : table["token"].entries()) {
    knowledge.signatures.push_back({.name = name,
                                    .files = patterns_of(row["files"], GlobMode::path),
                                    .patterns = patterns_of(row["patterns"]),
                                    .unless = patterns_of(row["unless"]),
                                    .is_certain = !row["certain"] || row["certain"].boolean()});
  }
  return knowledge;
}

Knowledge knowledge_of(const Context& context) {
  const Tree& table = context.table("secrets");
  Knowledge knowledge = read_knowledge(table);
  if (!context.package.metadata) return knowledge;
  const std::vector<Pattern> testing = patterns_of(table["test-tool-classifiers"]);
  knowledge.is_test_tool =
      std::ranges::any_of(context.package.metadata->all("Classifier"),
                          [&](const auto& classifier) { return find_match(testing, classifier) != nullptr; });
  return knowledge;
}

void plan_secrets(const Probe& asked, const Tables& table, ScanPlan& plan) {
  const Knowledge knowledge = read_knowledge(table("secrets"));
  Probe anywhere{asked.files, {knowledge.header}};
  Probe named;
  for (const Signature& signature : knowledge.signatures) {
    for (const Pattern& file : signature.files) named.files.add(file.source(), GlobMode::path);
    if (signature.files.empty()) std::ranges::copy(signature.patterns, std::back_inserter(anywhere.patterns));
  }
  plan.texts.push_back(std::move(anywhere));
  if (!named.files.included().empty()) plan.texts.push_back(std::move(named));
}

void report(Sink& sink, const std::string& kind, size_t line, bool is_certain, std::string_view doubt) {
  sink.add({.text = kind,
            .attributes = {{"number", std::to_string(line)}, {"confidence", is_certain ? "high" : "low"}},
            .detail = doubt.empty() ? text("line {}", line) : text("line {}, {}", line, doubt)});
}

// "xxxxxxxx" and "12345678" are typed by people, and all but never drawn at random.
bool has_typed_run(std::string_view secret) {
  constexpr size_t typed_length = 8;
  for (const int step : {0, 1}) {
    size_t run = 1;
    for (size_t i = 1; i < secret.size(); ++i) {
      run = secret[i] - secret[i - 1] == step ? run + 1 : 1;
      if (run == typed_length) return true;
    }
  }
  return false;
}

bool holds_token(const Knowledge& knowledge, const Signature& signature, std::string_view line) {
  for (const Pattern& pattern : signature.patterns) {
    for (const std::vector<std::string>& groups : pattern.captures(line)) {
      spend(1000);
      if (!groups.empty() && (has_typed_run(groups[0]) || find_match(knowledge.placeholders, groups[0]))) continue;
      return find_match(signature.unless, line) == nullptr;
    }
  }
  return false;
}

void find_tokens(const Knowledge& knowledge, const Member& member, std::string_view content, bool in_sample,
                 Sink& sink) {
  std::vector<const Signature*> candidates;
  for (const Signature& signature : knowledge.signatures) {
    const auto may_match = [&](const Pattern& pattern) { return has_needle(content, pattern.needle()); };
    const bool applies = signature.files.empty() || (!in_sample && find_match(signature.files, member.path));
    if (applies && std::ranges::any_of(signature.patterns, may_match)) candidates.push_back(&signature);
  }
  if (candidates.empty()) return;
  for_each_line(content, [&](std::string_view line, size_t number) {
    spend(candidates.size() * (15 + line.size() / 16));
    const auto found = std::ranges::find_if(
        candidates, [&](const Signature* signature) { return holds_token(knowledge, *signature, line); });
    if (found == candidates.end()) return;
    report(sink, (*found)->name, number, (*found)->is_certain && !in_sample, in_sample ? "in a test or example" : "");
  });
}

// The base64 of a PEM body, from between whatever quotes it. Short runs are words, or the last line.
std::string base64_in(std::string_view body) {
  constexpr size_t shortest_line = 32;
  std::string base64;
  std::string run;
  for (size_t i = 0; i <= body.size(); ++i) {
    const std::string_view rest = body.substr(i);
    if (!rest.empty() && (is_alnum(rest[0]) || rest[0] == '+' || rest[0] == '/')) {
      run += rest[0];
    } else if (!rest.starts_with("\\/")) {
      if (run.size() >= shortest_line) base64 += run;
      run.clear();
      if (rest.starts_with("\\n") || rest.starts_with("\\r")) ++i;
    }
  }
  return base64;
}

bool is_real_body(const Knowledge& knowledge, std::string_view body) {
  constexpr size_t shortest_key = 64;  // Ed25519
  constexpr size_t fewest_characters = 20;
  spend(1000 + 30 * body.size());
  std::string base64 = base64_in(body);
  if (base64.size() < shortest_key || body.contains("...") || find_match(knowledge.published_keys, base64))
    return false;
  std::ranges::sort(base64);
  return static_cast<size_t>(std::ranges::unique(base64).begin() - base64.begin()) >= fewest_characters;
}

// The text on the line of `offset` and the two before it.
std::string_view lead_in(std::string_view content, size_t offset) {
  constexpr size_t longest = 200;
  const size_t length = std::min(offset, longest);
  const std::string_view before = content.substr(offset - length, length);
  size_t start = before.size();
  for (int lines = 0; start > 0 && lines < 3; lines += static_cast<int>(before[start] == '\n')) --start;
  return before.substr(start);
}

void find_private_keys(const Knowledge& knowledge, std::string_view content, Sink& sink) {
  constexpr std::string_view begin = "-----BEGIN ";
  size_t number = 1;
  size_t counted = 0;
  for (size_t start = find_needle(content, begin); start != std::string_view::npos;
       start = content.find(begin, start + 1)) {
    spend(200);
    const size_t opened = content.find(dashes, start + begin.size());
    if (opened == std::string_view::npos) return;
    const std::string_view header = content.substr(start, opened - start);
    const std::string_view rest = content.substr(opened + dashes.size());
    const std::string_view body = rest.substr(0, rest.find(dashes));
    if (!knowledge.header.matches(header) || !rest.substr(body.size()).starts_with("-----END ")) continue;
    if (!is_real_body(knowledge, body) || find_match(knowledge.example_context, lead_in(content, start))) continue;
    number += std::ranges::count(content.substr(counted, start - counted), '\n');
    counted = start;
    const bool is_encrypted = header.contains("ENCRYPTED") || body.contains("4,ENCRYPTED");
    const std::string_view doubt = is_encrypted ? "encrypted" : knowledge.is_test_tool ? "in a tool for testing" : "";
    report(sink, "private-key", number, doubt.empty(), doubt);
  }
}

void secrets(const Context& context, const Member& member, std::string_view content, Sink& sink) {
  const Knowledge& knowledge = context.shared<knowledge_of>();
  const bool in_sample = is_sample(context, member);
  find_tokens(knowledge, member, content, in_sample, sink);
  if (!in_sample) find_private_keys(knowledge, content, sink);
}

const RegisterFacts registration{
    {.name = "secret",
     .summary = "The kind of each credential in a text file, never the credential itself: `private-key`, or a row of "
                "the table `secrets`. `number` is its line. `confidence` is low for an encrypted key, a test tool's "
                "key, half of a "
                "credential, or a token in a test or example, else high.",
     .attributes = {"number", "confidence"},
     .plan = plan_secrets,
     .excuse = unless_one_project,
     .of_text = secrets},
};

}  // namespace
}  // namespace wheelgate
