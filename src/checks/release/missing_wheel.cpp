#include <algorithm>

#include "checks/release/wheel_matrix.h"
#include "knowledge/publishing.h"
#include "model/tag.h"

namespace wheelgate {
namespace {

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

std::optional<SkipReason> missing_wheels(const ReleaseContext& release, Sink& sink) {
  const auto& table = release.table<WheelMatrixTable>();
  const std::vector<Identity> wheels = wheels_of(release);
  Matrix matrix{table.pythons, table.platforms, {}, "stated"};
  const bool is_stated = !matrix.pythons.empty() || !matrix.platforms.empty();
  const auto is_for_pip = [](const ReleasePackage& package) {
    return package.identity.format == PackageFormat::wheel || package.identity.format == PackageFormat::sdist;
  };
  if (std::ranges::none_of(release.packages, is_for_pip)) return not_applicable("no wheel or sdist");
  if (!release.is_whole)
    return is_stated ? skipped("needs the folder with the whole release") : not_applicable("not a whole release");
  matrix.exceptions = table.exceptions;
  if (!is_stated) {
    matrix.exceptions.append_range(table.never_built);
    if (report_inferred_holes(wheels, matrix.exceptions, sink)) return std::nullopt;
    return not_applicable("too few wheels to infer a matrix");
  }

  for (const std::string& python : matrix.pythons) {
    if (!parse_python_tag(python).value_or(PythonTag()).minor)
      fail(ErrorKind::usage, "[data.wheel-matrix]: '{}' is not a Python such as cp312 or cp313t", python);
  }
  if (matrix.pythons.empty()) matrix.pythons = pythons_built_for(wheels);
  if (matrix.pythons.empty()) matrix.pythons = {"any"};
  if (matrix.platforms.empty()) matrix.platforms = systems_built_for(wheels);
  if (matrix.platforms.empty()) matrix.platforms = {"any"};
  report_holes(matrix, wheels, sink);
  return std::nullopt;
}

const RegisterFacts missing_wheel_facts{
    {.name = "missing-wheel",
     .summary =
         "Each pair of Python and platform, such as `cp312-win_amd64`, for which a release has no wheel. "
         "`matrix` is stated if the rule file's [data.wheel-matrix] asks for it, or inferred from the other wheels.",
     .attributes = {"matrix"},
     .of_release = missing_wheels},
};

}  // namespace

}  // namespace wheelgate
