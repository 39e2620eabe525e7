// probe-scan PATH JOBS [--limit NAME=VALUE] [--metadata-only] [--text GLOB PATTERN]...: what read_package gives, as
// JSON.

#include <cstdio>
#include <string>

#include "base/hash.h"
#include "base/limits.h"
#include "base/parallel.h"
#include "package/read.h"

using namespace wheelgate;

namespace {

Tree show(const Member& member) {
  return Tree::table({{"path", member.path},
                      {"site_path", member.site_path},
                      {"type", to_string(member.type)},
                      {"size", member.size},
                      {"link", member.link_target},
                      {"sha256", to_hex(member.sha256)},
                      {"head", member.head},
                      {"kept", member.text.has_value()},
                      {"binaries", member.binaries.size()},
                      {"gap", member.gaps.empty() ? "" : member.gaps.front().message},
                      {"problem", member.problem ? member.problem->message : ""}});
}

Tree show(const Headers& headers) {
  Tree fields = Tree::list();
  for (const Headers::Field& field : headers.fields) fields.push(std::vector{field.name, field.value});
  return Tree::table({{"fields", fields}, {"body", headers.body}, {"defects", headers.defects}});
}

Tree show(const Package& package) {
  Tree members = Tree::list();
  for (const Member& member : package.members) members.push(show(member));
  Tree flaws = Tree::list();
  for (const Flaw& flaw : package.flaws) flaws.push(std::vector{flaw.code, flaw.file, flaw.detail});
  return Tree::table({{"file", package.file},
                      {"format", to_string(package.format)},
                      {"name", package.name},
                      {"version", package.version},
                      {"platforms", package.platforms},
                      {"metadata", package.metadata ? show(*package.metadata) : Tree()},
                      {"paths", package.conda ? package.conda->paths : Tree()},
                      {"members", members},
                      {"flaws", flaws}});
}

}  // namespace

int main(int count, char** words) try {
  ScanPlan plan;
  ScanOptions options;
  Limits limits;
  const LimitScope scope(limits);
  const ThreadPool pool(std::stoul(words[2]));
  for (int i = 3; i < count; ++i) {
    const std::string_view flag = words[i];
    if (flag == "--metadata-only") options.metadata_only = true;
    if (flag == "--limit") limits.set(words[++i]);
    if (flag == "--text") {
      plan.texts.push_back({Filter({words[i + 1]}, GlobMode::path), {Pattern(words[i + 2])}});
      i += 2;
    }
  }
  Tree packages = Tree::list();
  for (const std::string& input : list_inputs(words[1])) packages.push(show(read_package(input, plan, options)));
  std::fputs(to_json(packages).c_str(), stdout);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
