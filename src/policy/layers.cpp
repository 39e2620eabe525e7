#include "policy/layers.h"

#include <filesystem>
#include <set>

#include "base/files.h"
#include "base/limits.h"
#include "model/specifier.h"
#include "policy/embedded.h"
#include "policy/rule.h"
#include "syntax/toml.h"

namespace wheelgate {
namespace {

namespace fs = std::filesystem;

bool is_setting(std::string_view key) {
  return key == "extend" || key == "select" || key == "ignore" || key == "targets" || key == "required-version" ||
         key == "index-url";
}

// A setting that is added to the end of a file lands in its last table, and some tables take any key.
void reject_stray_settings(const Tree& table) {
  if (!table.is(Tree::Kind::table)) return;
  for (const auto& [key, value] : table.entries()) {
    if (is_setting(key)) reject(value, text("'{}' belongs at the top of the file, above the first [table]", key));
    reject_stray_settings(value);
  }
}

// The part of a TOML file that is ours; null for a pyproject.toml without one.
Tree read_rule_file(const fs::path& path, const TextListener& on_read = {}) {
  const std::string content = read_file(path.generic_string());
  if (on_read) on_read(content);
  // The built-in files are known by an origin that starts with rules/.
  const std::string name = path.generic_string();
  Tree document = parse_toml(content, name.starts_with("rules/") ? "./" + name : name);
  const bool is_project = path.filename() == "pyproject.toml";
  if (!is_project && !document["tool"]["wheelgate"]) return document;
  for (const auto& [key, value] : document.entries()) {
    // A project's file may have a table `test` or `data` for some other tool.
    const bool is_ours = key == "rule" || key == "fact" || key == "waiver" || is_setting(key) ||
                         ((key == "test" || key == "data") && document["tool"]["wheelgate"]);
    if (is_ours) reject(value, text("'{0}' would not be read here: write it as tool.wheelgate.{0}", key));
  }
  for (const auto& [tool, table] : document["tool"].entries()) {
    static const Pattern ours("re:(?i)^wheel[-_]?gates?$");
    if (tool != "wheelgate" && ours.matches(tool)) reject(table, text("write [tool.wheelgate], not [tool.{}]", tool));
  }
  return document["tool"]["wheelgate"];
}

// A new `fix`, `message` or `effect` is meant for every finding, so it also takes the place of those in the cases.
Tree inherited_cases(const Tree& cases, const Tree& changes) {
  Tree kept = Tree::list();
  kept.origin = cases.origin;
  for (const Tree& table : one_or_more(cases)) {
    Tree rest = Tree::table();
    for (const auto& [key, value] : table.entries()) {
      if (key == "when" || key == "files" || key == "where" || !changes[key]) rest.add(key, value);
    }
    kept.push(std::move(rest));
  }
  return kept;
}

// Besides replacing the keys given, drops inherited ones that would contradict them.
Tree override_rule(const Tree& inherited, const Tree& changes) {
  const auto gives = [&](const std::string& key) { return static_cast<bool>(changes[key]); };
  const auto given_verb = std::ranges::find_if(verb_keys(), gives);
  const bool changes_verb = given_verb != verb_keys().end() && !inherited[*given_verb];
  const bool changes_fact = gives("fact") && changes["fact"].scalar() != inherited["fact"].scalar();
  Tree rule = changes;
  for (const auto& [key, value] : inherited.entries()) {
    const bool is_of_verb = std::ranges::contains(verb_keys(), key) || key == "at-least" ||
                            (key == "per" && !inherited["change"]) || key == "group-by";
    if (gives(key) || (changes_verb && is_of_verb) || (key == "warn-where" && gives("severity"))) continue;
    if (key == "warn-because" && (gives("severity") || gives("warn-where"))) continue;
    if ((key == "message" || key == "case") && (changes_verb || changes_fact)) continue;
    rule.add(key, key == "case" ? inherited_cases(value, changes) : value);
  }
  return rule;
}

// Comes before all other checks: a later version's keys would only be reported as unknown.
void check_version(const Tree& node) {
  if (!node) return;
  const std::string& wanted = node.string();
  SpecifierSet specifiers;
  try {
    specifiers = parse_specifiers(parse_version(wanted) ? ">=" + wanted : wanted);
  } catch (const Error& error) {
    reject(node, error.what());
  }
  if (!specifiers.contains(*parse_version(program_version))) {
    reject(node, text("these rules need wheelgate {}, and this is {}", wanted, program_version));
  }
}

class Reader {
 public:
  Reader(BuiltinTests tests, TextListener on_read) : tests_(tests), on_read_(std::move(on_read)) {}

  // `reference` is an entry of `extend`, written in a file in `folder`.
  void extend(const Tree& reference, const fs::path& folder) {
    const std::string& name = reference.string();
    if (name.starts_with("builtin:")) {
      read_pack(reference);
    } else if (name.contains("://")) {
      reject(reference, text("{} is a URL; download the rule file and name its path", name));
    } else {
      read_path(reference, (folder / name).lexically_normal());
    }
  }

  void read_path(const Tree& reference, const fs::path& path) {
    std::error_code error;
    const std::string key = fs::weakly_canonical(path, error).generic_string();
    if (std::ranges::contains(open_, key)) reject(reference, text("'{}' extends itself", path.generic_string()));
    if (!done_.insert(key).second) return;
    enforce(Limit::nesting, open_.size(), path.generic_string() + ": the nesting of 'extend'");
    Tree document;
    try {
      document = read_rule_file(path, on_read_);
    } catch (const Error& cause) {
      if (cause.kind() == ErrorKind::io) reject(reference, cause.what());
      throw;
    }
    if (!document) reject(reference, text("{} has no [tool.wheelgate] table", path.generic_string()));
    open_.push_back(key);
    add(document, path.parent_path(), "");
    layers.files.push_back(path.generic_string());
    open_.pop_back();
  }

  Layers layers;

 private:
  // A pack is rules/NAME.toml and all in rules/NAME/.
  void read_pack(const Tree& reference) {
    expect_one_of(reference, "pack", reference.string(), builtin_packs());
    if (!done_.insert(reference.string()).second) return;
    const std::string name = reference.string().substr(std::string_view("builtin:").size());
    for (const EmbeddedFile& file : embedded_files()) {
      if (file.name == name + ".toml" || folder_name(file.name) == name) {
        Tree document = file.document();
        if (tests_ == BuiltinTests::read) document.add("test", file.tests());
        add(document, {}, reference.string());
      }
    }
  }

  void add(const Tree& document, const fs::path& folder, const std::string& pack) {
    static const std::vector<std::string> keys{"extend", "select", "ignore", "targets",          "rule",     "fact",
                                               "data",   "test",   "waiver", "required-version", "index-url"};
    check_version(document["required-version"]);
    expect_keys(document, keys);
    reject_stray_settings(document["data"]);
    for (const Tree& reference : one_or_more(document["extend"])) extend(reference, folder);
    for (const char* key : {"select", "targets", "index-url"}) {
      if (document[key]) layers.settings.set(key, document[key]);
    }
    layers.waivers.append_range(document["waiver"].items());
    layers.ignores.append_range(one_or_more(document["ignore"]));
    for (const auto& [id, table] : document["rule"].entries()) add_rule(id, table);
    for (const auto& [name, table] : document["fact"].entries()) layers.facts[name] = table;
    for (const auto& [name, table] : document["data"].entries()) layers.data[name].push_back(table);
    for (const Tree& table : document["test"].items()) layers.tests.push_back({table, pack});
  }

  void add_rule(const std::string& id, const Tree& table) {
    if (const auto inherited = layers.rules.find(id); inherited != layers.rules.end()) {
      inherited->second = override_rule(inherited->second, table);
      return;
    }
    if (!table["fact"]) {
      expect_keys(table, rule_keys());
      std::vector<std::string> ids;
      ids.reserve(layers.rules.size());
      for (const auto& [known, rule] : layers.rules) ids.push_back(known);
      reject(table, text("rule '{}' has no 'fact', and is not an inherited rule{}", id, suggestion(id, ids)));
    }
    layers.rules[id] = table;
  }

  BuiltinTests tests_;
  TextListener on_read_;
  std::vector<std::string> open_;
  std::set<std::string> done_;
};

bool is_inside(const fs::path& folder, std::span<const std::string> roots) {
  return std::ranges::any_of(roots, [&](const std::string& root) {
    std::error_code error;
    const fs::path real = fs::canonical(root, error);
    return !error && std::ranges::mismatch(real, folder).in1 == real.end();
  });
}

}  // namespace

std::optional<std::string> find_rule_file(std::span<const std::string> audited) {
  const fs::path start = fs::current_path();
  for (const char* name : {"wheelgate.toml", "pyproject.toml"}) {
    for (fs::path folder = start;; folder = folder.parent_path()) {
      // Relative, so that messages and reports do not depend on where the checkout is.
      fs::path path = (folder / name).lexically_relative(start);
      std::error_code error;
      if (!is_inside(folder, audited) && fs::exists(fs::symlink_status(path, error)) && read_rule_file(path))
        return path.generic_string();
      if (folder == folder.root_path()) break;
    }
  }
  return std::nullopt;
}

Layers read_layers(const std::optional<std::string>& config, std::span<const std::string> extends, BuiltinTests tests,
                   const TextListener& on_read) {
  Reader reader(tests, on_read);
  reader.extend("builtin:default", {});
  // Packs go under the user's file, so that it can adjust their rules.
  for (const std::string& name : extends) {
    if (name.starts_with("builtin:")) reader.extend(name, {});
  }
  if (config) reader.read_path({}, *config);
  for (const std::string& name : extends) reader.extend(name, {});
  return std::move(reader.layers);
}

std::vector<std::string> builtin_packs() {
  std::vector<std::string> packs;
  for (const EmbeddedFile& file : embedded_files()) {
    if (!file.name.contains('/')) packs.push_back(text("builtin:{}", file.name.substr(0, file.name.rfind('.'))));
  }
  return packs;
}

}  // namespace wheelgate
