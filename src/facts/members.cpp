// The plain facts about a package's members: names, sizes and lines.

#include "base/lines.h"
#include "facts/fact.h"

namespace wheelgate {
namespace {

std::vector<Attribute> member_attributes(const Member& member) {
  return {{"type", std::string(to_string(member.type))}, {"mode", member.mode ? text("{:03o}", *member.mode) : ""}};
}

void paths(const Context& context, Sink& sink) {
  for (const Member& member : context.package.members) {
    if (!sink.wanted.empty() && find_match(sink.wanted, member.path) == nullptr) continue;
    sink.add({.text = member.path, .file = member.path, .attributes = member_attributes(member)});
  }
}

void file_size(const Context& /*context*/, const Member& member, Sink& sink) {
  sink.add({.text = std::to_string(member.size), .attributes = member_attributes(member)});
}

std::optional<SkipReason> unless_packed(const Context& context) {
  if (context.package.is_unpacked) return not_applicable("a folder has no packed size");
  return std::nullopt;
}

void package_size(const Context& context, Sink& sink) { sink.add({.text = std::to_string(context.package.size)}); }

void file_count(const Context& context, Sink& sink) {
  uint64_t count = 0;
  for (const Member& member : context.package.members) count += member.type == MemberType::directory ? 0 : 1;
  sink.add({.text = std::to_string(count)});
}

void unpacked_size(const Context& context, Sink& sink) {
  uint64_t total = 0;
  for (const Member& member : context.package.members) total += member.type == MemberType::file ? member.size : 0;
  sink.add({.text = std::to_string(total)});
}

void lines(const Context& /*context*/, const Member& /*member*/, std::string_view content, Sink& sink) {
  for_each_line(content, [&](std::string_view line, size_t number) {
    if (!sink.wanted.empty() && find_match(sink.wanted, line) == nullptr) return;
    sink.add({.text = std::string(line),
              .attributes = {{"number", std::to_string(number)}},
              .detail = text("line {}", number)});
  });
}

const RegisterFacts members_facts{
    {.name = "path",
     .summary = "The path of each member, as the archive has it. `type` is file, directory, symlink, hardlink or "
                "special; `mode` is octal, such as 755, and empty where the archive records none.",
     .type = ValueType::path,
     .attributes = {"type", "mode"},
     .depth = Depth::listing,
     .of_package = paths},
    {.name = "file-size",
     .summary = "The unpacked size of each file.",
     .type = ValueType::size,
     .attributes = {"type", "mode"},
     .depth = Depth::listing,
     .of_file = file_size},
    {.name = "package-size",
     .summary = "The size of the package's own file.",
     .type = ValueType::size,
     .depth = Depth::file_name,
     .skip = unless_packed,
     .of_package = package_size},
    {.name = "unpacked-size",
     .summary = "The sum of the sizes of the package's files.",
     .type = ValueType::size,
     .depth = Depth::listing,
     .of_package = unpacked_size},
    {.name = "file-count",
     .summary = "The number of members that are not folders.",
     .type = ValueType::number,
     .depth = Depth::listing,
     .of_package = file_count},
    {.name = "line",
     .summary = "Each line of each text file, without its line ending.",
     .attributes = {"number"},
     .plan = [](const Probe& asked, const Knowledge&, ScanPlan& plan) { plan.texts.push_back(asked); },
     .of_text = lines},
};

}  // namespace
}  // namespace wheelgate
