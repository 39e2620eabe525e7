#include "engine/mock_package.h"

#include <deque>

#include "base/hash.h"
#include "engine/mock_details.h"
#include "knowledge/contents.h"
#include "model/component.h"
#include "model/platform.h"
#include "model/site_path.h"
#include "secrets/search.h"
#include "syntax/python_summary.h"

namespace wheelgate {
namespace {

Package describe_package(const Tree& table) {
  static const std::vector<std::string> keys{"file", "format", "name", "version", "platform", "python", "abi"};
  expect_keys(table, keys);
  const auto get = [&](std::string_view key, const std::string& usual) {
    return table[key] ? table[key].string() : usual;
  };
  const auto tags = [&](std::string_view key, const std::string& usual) {
    std::vector<std::string> parts;
    for (const std::string& tag : (table[key] ? table[key] : Tree(usual)).strings()) {
      for (const std::string_view part : split(tag, '.')) parts.emplace_back(part);
    }
    std::erase(parts, "");
    return parts;
  };
  Package package{.name = get("name", "demo"), .version = get("version", "1.0")};
  package.format = choose<PackageFormat>(table["format"], get("format", ""), package_formats());
  const bool is_wheel = package.format == PackageFormat::wheel;
  const bool is_conda = package.format == PackageFormat::conda;
  package.platforms = tags("platform", is_wheel ? "manylinux_2_28_x86_64" : is_conda ? "linux-64" : "");
  const bool is_pure = std::ranges::contains(package.platforms, "any");
  package.pythons = tags("python", !is_wheel ? "" : is_pure ? "py3" : "cp312");
  package.abis = tags("abi", !is_wheel ? "" : is_pure ? "none" : join(package.pythons, "."));
  const std::string stem =
      text("{}-{}", is_conda ? package.name : replace_all(package.name, "-", "_"), package.version);
  package.file = stem + (is_conda ? "-0.conda" : ".tar.gz");
  if (is_wheel) {
    package.wheel = {.dist_infos = {stem + ".dist-info"}, .dist_info = stem + ".dist-info"};
    package.file = text("{}-{}-{}-{}.whl", stem, join(package.pythons, "."), join(package.abis, "."),
                        join(package.platforms, "."));
  }
  if (is_conda) {
    package.conda = {.index = Tree::table({{"name", package.name},
                                           {"version", package.version},
                                           {"build", "0"},
                                           {"build_number", 0},
                                           {"subdir", join(package.platforms, ".")}})};
  }
  package.file = get("file", package.file);
  return package;
}

Value parse_value(const Tree& node, const std::string& file, const FactDefinition& fact) {
  Value value{.file = file};
  if (node.is(Tree::Kind::table)) {
    std::vector<std::string> keys = fact.attributes;
    keys.insert(keys.end(), {"value", "times"});
    expect_keys(node, keys, "attribute");
    for (const auto& [key, item] : node.entries()) {
      if (key != "value" && key != "times") value.attributes.push_back({key, item.scalar()});
    }
  }
  const Tree& given = node.is(Tree::Kind::table) ? node["value"] : node;
  value.text = given ? given.scalar() : file;
  if (fact.type == ValueType::size) {
    const std::optional<uint64_t> size = parse_size(value.text);
    if (!size) reject(node, text("'{}' is not a size", value.text));
    value.text = std::to_string(*size);
  }
  return value;
}

// `times` makes as many values as a rule's `at-least` may ask for, which differ in their detail.
void add_given(const Tree& node, Value value, std::vector<Value>& values) {
  constexpr int64_t most_times = 100'000;
  const int64_t times = node.is(Tree::Kind::table) && node["times"] ? node["times"].integer() : 1;
  if (times < 1 || times > most_times) reject(node, text("'times' is from 1 to {}", most_times));
  for (int64_t copy = 2; copy <= times; ++copy) values.emplace_back(value).detail = text("copy {}", copy);
  values.push_back(std::move(value));
}

class Builder {
 public:
  explicit Builder(Package& package) : package_(package) {}

  // Makes the package have `value`; false for a fact that is only computed.
  bool add(std::string_view fact, const Tree& node, const Value& value, Member& member) {
    if (fact == "metadata") {
      add_field(value);
    } else if (fact == "line") {
      member.content = Content::text;
      member.text = member.text.value_or("") + value.text + "\n";
      member.size = std::max<uint64_t>(member.size, member.text->size());
      if (member.text->starts_with("#!")) member.head = member.text->substr(0, member.text->find('\n'));
    } else if (fact == "file-size") {
      member.size = *parse_number(value.text);
    } else if (fact == "path") {
      member.type = choose<MemberType>(node, value.attribute("type"), {"file", "directory", "symlink", "hardlink"});
      const std::string mode(value.attribute("mode"));
      if (!mode.empty()) member.mode = std::strtoul(mode.c_str(), nullptr, 8);
      if (value.text != value.file) reject(node, "a member's path is its key in 'given'");
    } else {
      return add_to_binary(fact, node, value, member);
    }
    return true;
  }

  void add_headers(const Tree& table, Member& member) { set_headers(table, binary(member)); }

 private:
  void add_field(const Value& value) {
    const std::string field(value.attribute("field"));
    if (!package_.conda) {
      auto& headers = package_.wheel && value.file.ends_with("/WHEEL") ? package_.wheel->wheel : package_.metadata;
      if (!headers) headers = {.file = value.file};
      headers->fields.push_back({field, value.text});
    } else if (field == "depends" || field == "constrains") {
      std::vector<std::string> specs = package_.conda->index[field].strings();
      specs.push_back(value.text);
      package_.conda->index.set(field, specs);
    } else {
      package_.conda->index.set(field, value.text);
    }
  }

  bool add_to_binary(std::string_view fact, const Tree& node, const Value& value, Member& member) {
    if (fact == "machine") {
      // Each further machine is another slice.
      if (&member == sliced_) member.binaries.push_back(member.binaries.back());
      binary(member).machine = parse_machine(value.text);
      sliced_ = &member;
      return binary(member).machine != Machine::unknown;
    } else if (fact == "soname") {
      binary(member).soname = value.text;
    } else if (fact == "library") {
      const auto kind = choose<LibraryKind>(node, value.attribute("kind"), {"needed", "weak", "reexport", "delay"});
      binary(member).libraries.push_back({value.text, kind});
    } else if (fact == "rpath") {
      binary(member).search_paths.push_back({value.text, value.attribute("kind") == "runpath"});
    } else if (fact == "string") {
      binary(member).strings.push_back({.text = value.text});
      ComponentTraces traces = binary(member).traces ? *binary(member).traces : ComponentTraces();
      traces.strings.push_back(value.text);
      binary(member).traces = std::make_shared<const ComponentTraces>(std::move(traces));
    } else if (fact == "export" || fact == "import") {
      (fact == "export" ? binary(member).exports : binary(member).imports).push_back(symbol(node, value));
      const std::string_view version = value.attribute("version");
      if (fact == "import" && !version.empty() && binary(member).elf() != nullptr) {
        binary(member).elf()->version_needs.push_back({std::string(value.attribute("library")), std::string(version)});
      }
    } else {
      return false;
    }
    return true;
  }

  Symbol symbol(const Tree& node, const Value& value) {
    const auto keep = [&](std::string_view name) -> std::string_view { return names_->emplace_back(name); };
    return {.name = keep(value.attribute("raw").empty() ? value.text : value.attribute("raw")),
            .version = keep(value.attribute("version")),
            .library = keep(value.attribute("library")),
            .binding = choose<Binding>(node, value.attribute("binding"), {"strong", "weak", "local"}),
            .type = choose<SymbolType>(node, value.attribute("type"), {"function", "data", "other"})};
  }

  Binary& binary(Member& member) {
    if (!member.binaries.empty()) return member.binaries.back();
    const Platform platform = parse_platform(package_.platforms.empty() ? "" : package_.platforms.front());
    member.content = Content::binary;
    Binary& made = member.binaries.emplace_back(
        Binary{.details = ElfDetails{.is_dynamic = true, .stack = ElfDetails::Stack::not_executable},
               .kind = BinaryKind::library,
               .machine = platform.machines.empty() ? Machine::x86_64 : platform.machines.front(),
               .names = names_});
    if (platform.model().format == BinaryFormat::macho) made.details = MachODetails();
    if (platform.model().format == BinaryFormat::pe) made.details = PeDetails();
    if (platform.model().format == BinaryFormat::wasm) made.details = WasmDetails();
    return made;
  }

  Package& package_;
  const Member* sliced_ = nullptr;
  std::shared_ptr<std::deque<std::string>> names_ = std::make_shared<std::deque<std::string>>();
};

}  // namespace

MockPackage mock_package(const Tree& test, const Policy& policy) {
  const SecretTable& secrets = *policy.knowledge->get<SecretsTable>().search;
  std::atomic<uint64_t> secret_count = 0;
  MockPackage mock{.package = describe_package(test["package"])};
  Package& package = mock.package;
  package.members.reserve(test["given"].entries().size());
  Builder builder(package);
  for (const auto& [file, table] : test["given"].entries()) {
    Member whole;
    Member& member = file.empty() ? whole : package.members.emplace_back(Member{.path = file, .size = 1});
    member.content = Content::data;
    for (const auto& [name, values] : table.entries()) {
      Tree reference = name;
      reference.origin = values.origin;
      const FactDefinition& fact = find_fact(policy.facts, reference);
      if (one_or_more(values).empty()) mock.given[name];
      for (const Tree& node : one_or_more(values)) {
        Value value = parse_value(node, file, fact);
        if ((file.empty() && name != "metadata") || !builder.add(name, node, value, member)) {
          add_given(node, std::move(value), mock.given[name]);
        }
      }
    }
    package.size += member.size;
    member.sha256 = sha256(member.text.value_or(file));
    if (!member.text) continue;
    member.secrets = SecretSearch::in_text(secrets, file, *member.text, secret_count);
    if (file.ends_with(".py")) member.python = std::make_shared<const PythonSummary>(summarize_python(*member.text));
  }
  std::ranges::sort(package.members, {}, &Member::path);
  for (const auto& [file, table] : test["headers"].entries()) {
    const auto member = std::ranges::find(package.members, file, &Member::path);
    if (member == package.members.end()) reject(table, text("'{}' is not a member in 'given'", file));
    builder.add_headers(table, *member);
  }
  for (const Tree& table : one_or_more(test["flaws"])) package.flaws.push_back(mock_flaw(table));
  for (const Tree& table : one_or_more(test["distributions"])) add_distribution(table, package);
  assign_site_paths(package);
  return mock;
}

}  // namespace wheelgate
