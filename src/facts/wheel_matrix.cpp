#include "facts/wheel_matrix.h"

#include <algorithm>
#include <set>

#include "base/text.h"
#include "facts/contents.h"
#include "model/specifier.h"
#include "model/tag.h"

namespace wheelgate {
namespace {

bool tag_serves(const PythonTag& tag, std::string_view abi, const PythonTag& python) {
  if (tag.major != python.major) return false;
  if (tag.implementation == "py") return tag.minor <= python.minor;
  if (tag.implementation != python.implementation) return false;
  const bool is_free_threaded = python.flags.contains('t');
  if (abi.starts_with("abi3")) return tag.minor <= python.minor && is_free_threaded == (abi == "abi3t");
  return tag.minor == python.minor &&
         (abi == "none" || is_free_threaded == (tag.implementation == "cp" && abi.ends_with('t')));
}

// Pythons of one kind are built side by side; PyPy or free-threaded wheels for a few platforms are no hole.
std::string kind_of(std::string_view python) {
  std::string kind(python);
  std::erase_if(kind, is_digit);
  return kind;
}

struct Matrix {
  std::vector<std::string> pythons;
  std::vector<std::string> platforms;
  std::vector<Pattern> exceptions;
  std::string basis;
};

void report_holes(const Matrix& matrix, std::span<const Identity> wheels, Sink& sink) {
  size_t width = 0;
  for (const std::string& platform : matrix.platforms) width = std::max(width, platform.size());
  const auto row = [&](std::string_view title, const std::vector<std::string>& cells) {
    std::string line = text("{:{}}", title, width);
    for (const std::string& cell : cells) line += text("  {:7}", cell);
    return line.substr(0, line.find_last_not_of(' ') + 1);
  };
  std::vector<std::string> table{row("", matrix.pythons)};
  std::vector<std::string> holes;
  for (const std::string& platform : matrix.platforms) {
    std::vector<std::string> cells;
    for (const std::string& python : matrix.pythons) {
      const std::string cell = text("{}-{}", python, platform);
      const bool is_excepted = find_match(matrix.exceptions, cell) != nullptr;
      cells.emplace_back(has_wheel(wheels, python, platform) ? "yes" : is_excepted ? "-" : "MISSING");
      if (cells.back() == "MISSING") holes.push_back(cell);
    }
    table.push_back(row(platform, cells));
  }
  for (const std::string& hole : holes)
    sink.add({.text = hole, .attributes = {{"matrix", matrix.basis}}, .notes = table});
}

// Each local version, such as +cu124, and each kind of Python has a matrix of its own.
bool report_inferred_holes(const std::vector<Identity>& all, const std::vector<Pattern>& exceptions, Sink& sink) {
  std::map<std::string, std::vector<Identity>> builds;
  for (const Identity& wheel : all) builds[wheel.version].push_back(wheel);
  bool has_matrix = false;
  for (const auto& [version, wheels] : builds) {
    std::map<std::string, Matrix> kinds;
    for (const std::string& python : pythons_built_for(wheels)) kinds[kind_of(python)].pythons.push_back(python);
    for (auto& [kind, matrix] : kinds) {
      for (const std::string& system : systems_built_for(wheels)) {
        const auto is_built = [&](const std::string& python) { return has_wheel(wheels, python, system); };
        if (std::ranges::any_of(matrix.pythons, is_built)) matrix.platforms.push_back(system);
      }
      matrix.exceptions = exceptions;
      matrix.basis = "inferred";
      has_matrix |= matrix.pythons.size() > 1 && matrix.platforms.size() > 1;
      report_holes(matrix, wheels, sink);
    }
  }
  return has_matrix;
}

std::optional<Excuse> missing_wheels(const ReleaseContext& release, Sink& sink) {
  const Tree& table = release.table("wheel-matrix");
  const std::vector<Identity> wheels = wheels_of(release);
  Matrix matrix{table["pythons"].strings(), table["platforms"].strings(), {}, "stated"};
  const bool is_stated = !matrix.pythons.empty() || !matrix.platforms.empty();
  const auto is_for_pip = [](const ReleasePackage& package) {
    return package.identity.format == PackageFormat::wheel || package.identity.format == PackageFormat::sdist;
  };
  if (std::ranges::none_of(release.packages, is_for_pip)) return not_applicable("no wheel or sdist");
  if (!release.is_whole)
    return is_stated ? skipped("needs the folder with the whole release") : not_applicable("not a whole release");
  matrix.exceptions = patterns_of(table["except"]);
  if (!is_stated) {
    matrix.exceptions.append_range(patterns_of(table["never-built"]));
    if (report_inferred_holes(wheels, matrix.exceptions, sink)) return std::nullopt;
    return not_applicable("too few wheels to infer a matrix");
  }
  for (const Tree& python : one_or_more(table["pythons"])) {
    const std::optional<PythonTag> tag = parse_python_tag(python.string());
    if (!tag || !tag->minor)
      fail(ErrorKind::usage, "{}: '{}' is not a Python such as cp312 or cp313t", python.origin, python.string());
  }
  if (matrix.pythons.empty()) matrix.pythons = pythons_built_for(wheels);
  if (matrix.pythons.empty()) matrix.pythons = {"any"};
  if (matrix.platforms.empty()) matrix.platforms = systems_built_for(wheels);
  if (matrix.platforms.empty()) matrix.platforms = {"any"};
  report_holes(matrix, wheels, sink);
  return std::nullopt;
}

const RegisterFacts registration{
    {.name = "missing-wheel",
     .summary =
         "Each pair of Python and platform, such as `cp312-win_amd64`, for which a release has no wheel. "
         "`matrix` is stated if the rule file's [data.wheel-matrix] asks for it, or inferred from the other wheels.",
     .attributes = {"matrix"},
     .of_release = missing_wheels},
};

}  // namespace

std::vector<Identity> wheels_of(const ReleaseContext& release) {
  std::vector<Identity> wheels;
  for (const ReleasePackage& package : release.packages) {
    if (package.identity.format == PackageFormat::wheel) wheels.push_back(package.identity);
  }
  return wheels;
}

std::vector<std::string> pythons_built_for(std::span<const Identity> wheels) {
  std::vector<std::string> pythons;
  for (const Identity& wheel : wheels) {
    for (const Tag& tag : expand_tags(wheel.pythons, wheel.abis, {"any"})) {
      const std::optional<PythonTag> python = parse_python_tag(tag.python);
      if (!python || !python->minor || python->implementation == "py" || tag.abi.starts_with("abi3")) continue;
      const std::string name = tag.python + (python->implementation == "cp" && tag.abi.ends_with('t') ? "t" : "");
      if (!std::ranges::contains(pythons, name)) pythons.push_back(name);
    }
  }
  std::ranges::sort(pythons, [](const std::string& a, const std::string& b) { return compare_naturally(a, b) < 0; });
  return pythons;
}

bool installs_on(const Identity& wheel, std::string_view python) {
  const std::optional<PythonTag> wanted = parse_python_tag(python);
  return python == "any" || std::ranges::any_of(expand_tags(wheel.pythons, wheel.abis, {"any"}), [&](const Tag& tag) {
           const std::optional<PythonTag> built = parse_python_tag(tag.python);
           return wanted && built && tag_serves(*built, tag.abi, *wanted);
         });
}

bool has_wheel(std::span<const Identity> wheels, std::string_view python, const std::string& platform) {
  spend(20'000 + 1000 * wheels.size());
  const Pattern pattern(platform);
  const auto matches = [&](const std::string& name) { return pattern.matches(name); };
  return std::ranges::any_of(wheels, [&](const Identity& wheel) {
    return installs_on(wheel, python) &&
           (std::ranges::any_of(wheel.platforms, matches) || std::ranges::any_of(systems_of(wheel.platforms), matches));
  });
}

std::vector<std::string> systems_built_for(std::span<const Identity> wheels) {
  std::vector<std::string> platforms;
  for (const Identity& wheel : wheels) platforms.append_range(wheel.platforms);
  std::vector<std::string> systems = systems_of(platforms);
  std::erase(systems, "any");
  return systems;
}

}  // namespace wheelgate
