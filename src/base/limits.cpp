#include "base/limits.h"

#include <algorithm>
#include <array>
#include <string>
#include <utility>
#include <vector>

#include "base/error.h"
#include "base/text.h"

namespace wheelgate {
namespace {

enum class Unit { count, bytes };

struct Row {
  Limit limit;
  std::string_view name;
  Unit unit;
  uint64_t value;
};

constexpr std::array rows{
    Row{Limit::members, "members", Unit::count, 1'000'000},
    Row{Limit::unpacked_size, "unpacked-size", Unit::bytes, 200ULL << 30},
    Row{Limit::ratio, "ratio", Unit::count, 200},
    Row{Limit::path_length, "path-length", Unit::count, 4096},
    Row{Limit::metadata_size, "metadata-size", Unit::bytes, 128 << 20},
    Row{Limit::header_size, "header-size", Unit::bytes, 16 << 20},
    Row{Limit::fields, "fields", Unit::count, 100'000},
    Row{Limit::window_size, "window-size", Unit::bytes, 128 << 20},
    Row{Limit::text_size, "text-size", Unit::bytes, 64 << 20},
    Row{Limit::kept_text, "kept-text", Unit::bytes, 512 << 20},
    Row{Limit::symbols, "symbols", Unit::count, 10'000'000},
    Row{Limit::binary_tables, "binary-tables", Unit::bytes, 768 << 20},
    Row{Limit::demangled_length, "demangled-length", Unit::bytes, 1 << 20},
    Row{Limit::nesting, "nesting", Unit::count, 200},
    Row{Limit::response_size, "response-size", Unit::bytes, 64 << 20},
    Row{Limit::repodata_size, "repodata-size", Unit::bytes, 2ULL << 30},
    Row{Limit::download_size, "download-size", Unit::bytes, 32ULL << 30},
    Row{Limit::dependencies, "dependencies", Unit::count, 12'000},
    Row{Limit::parsed_size, "parsed-size", Unit::bytes, 512 << 20},
    Row{Limit::terms, "terms", Unit::count, 1000},
    Row{Limit::steps, "steps", Unit::count, 2'000'000'000},
    Row{Limit::fact_size, "fact-size", Unit::bytes, 2ULL << 30},
    Row{Limit::secrets, "secrets", Unit::count, 100'000},
    Row{Limit::signature_size, "signature-size", Unit::bytes, 256 << 10},
    Row{Limit::reread_size, "reread-size", Unit::bytes, 64 << 20},
    Row{Limit::record_size, "record-size", Unit::bytes, 8 << 20},
};

const Row& row_of(Limit limit) { return *std::ranges::find(rows, limit, &Row::limit); }

thread_local const Limits* in_scope = nullptr;

}  // namespace

void Limits::set(std::string_view setting) {
  const std::vector<std::string_view> parts = split(setting, '=');
  std::vector<std::string> names;
  for (const Row& row : rows) {
    names.emplace_back(row.name);
    if (row.name != trim(parts.front())) continue;
    const std::optional<uint64_t> value = parts.size() == 2 ? parse_size(trim(parts.back())) : std::nullopt;
    if (!value) {
      fail(ErrorKind::usage, "'{}' is not like {}={}", setting, row.name, row.unit == Unit::bytes ? "2GiB" : "5000");
    }
    values[row.limit] = *value;
    return;
  }
  fail(ErrorKind::usage, "there is no limit '{}'; there are {}", parts.front(), join(names, ", "));
}

LimitScope::LimitScope(const Limits& limits) : outer_(std::exchange(in_scope, &limits)) {}
LimitScope::~LimitScope() { in_scope = outer_; }

const Limits& current_limits() {
  static const Limits defaults;
  return in_scope != nullptr ? *in_scope : defaults;
}

uint64_t value_of(Limit limit) {
  const auto& values = current_limits().values;
  return values.contains(limit) ? values.at(limit) : row_of(limit).value;
}

void exceed(Limit limit, std::string_view what) {
  const Row& row = row_of(limit);
  fail(ErrorKind::limit, "{} is over the limit of {}; raise it with --limit {}=VALUE", what,
       row.unit == Unit::bytes ? format_size(value_of(limit)) : std::to_string(value_of(limit)), row.name);
}

void enforce(Limit limit, uint64_t value, std::string_view what) {
  if (value > value_of(limit)) exceed(limit, what);
}

void enforce_terms(std::string_view expression, std::string_view separators, std::string_view what) {
  if (expression.size() < value_of(Limit::terms)) return;
  const uint64_t count = std::ranges::count_if(expression, [&](char c) { return separators.contains(c); });
  enforce(Limit::terms, std::max<uint64_t>(count + 1, expression.size() / 16), what);
}

void enforce_unpacked_size(uint64_t unpacked, uint64_t packed) {
  enforce(Limit::unpacked_size, unpacked, "the unpacked size");
  if (unpacked <= 1 << 30) return;
  enforce(Limit::ratio, unpacked / std::max<uint64_t>(packed, 1), "the ratio of unpacked to packed size");
}

}  // namespace wheelgate
