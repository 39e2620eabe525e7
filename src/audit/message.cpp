#include "audit/message.h"

#include <tuple>

#include "base/bytes.h"

namespace wheelgate {
namespace {

// A structured binding must name every field, so a field that is added to a type cannot be forgotten here.
#define FIELDS(Type, ...)                               \
  template <typename T>                                 \
    requires std::same_as<std::remove_const_t<T>, Type> \
  auto fields_of(T& whole) {                            \
    auto& [__VA_ARGS__] = whole;                        \
    return std::tie(__VA_ARGS__);                       \
  }

FIELDS(Message, kind, number, results, failure, secrets, fetched)
FIELDS(Results, audit, summaries)
FIELDS(PackageEntry, identity, remarks, path, is_unpacked)
FIELDS(InputError, input, message, is_target)
FIELDS(Outcome, rule, package, release, severity, status, reason, findings, is_incomplete)
FIELDS(Finding, value, severity, state, waived_because, lowered_because, distribution, source_line, message, advice,
       is_minor, is_hidden)
FIELDS(Advice, effect, fix, repair)
FIELDS(Value, text, file, mitigation, attributes, detail, notes, secret_hash)
FIELDS(Attribute, name, value)
FIELDS(Identity, file, format, name, version, platforms, pythons, abis, size)
FIELDS(FactSummary, identity, readings)
FIELDS(Reading, skip_reason, subject, files, unread, values, error, packed)
FIELDS(SkipReason, kind, reason)
FIELDS(UnreadMember, file, problem)
FIELDS(Problem, stage, kind, message)
FIELDS(Needs, requirements, constraints, python, classifiers, name, version, is_complete)
FIELDS(PublishedFile::MetadataFile, needs, hashes)

// The supervisor fills in the other fields of these two.
template <typename T>
  requires std::same_as<std::remove_const_t<T>, Audit>
auto fields_of(T& audit) {
  return std::tie(audit.packages, audit.errors, audit.outcomes, audit.notices);
}
template <typename T>
  requires std::same_as<std::remove_const_t<T>, PublishedFile>
auto fields_of(T& file) {
  return std::tie(file.size, file.hashes, file.needs, file.metadata_file, file.lacks_metadata_file);
}

template <typename T>
void put(std::string& out, const T& value) {
  if constexpr (std::is_scalar_v<T>) {
    out.append(reinterpret_cast<const char*>(&value), sizeof value);
  } else if constexpr (std::same_as<T, std::string>) {
    put(out, value.size());
    out += value;
  } else if constexpr (requires { *value; }) {
    put(out, static_cast<bool>(value));
    if (value) put(out, *value);
  } else if constexpr (std::ranges::range<T>) {
    put(out, value.size());
    for (const auto& item : value) put(out, item);
  } else if constexpr (requires { value.first; }) {
    put(out, value.first);
    put(out, value.second);
  } else {
    std::apply([&](const auto&... field) { (put(out, field), ...); }, fields_of(value));
  }
}

template <typename T>
T take(Bytes& in) {
  const auto next = [&](uint64_t size) { return std::exchange(in, in.from(size)).view().substr(0, size); };
  T value{};
  if constexpr (std::is_scalar_v<T>) {
    next(sizeof value).copy(reinterpret_cast<char*>(&value), sizeof value);
  } else if constexpr (std::same_as<T, std::string>) {
    value = next(take<size_t>(in));
  } else if constexpr (requires { typename T::element_type; }) {
    if (take<bool>(in))
      value = std::make_shared<typename T::element_type>(take<std::remove_const_t<typename T::element_type>>(in));
  } else if constexpr (requires { *value; }) {
    if (take<bool>(in)) value = take<typename T::value_type>(in);
  } else if constexpr (requires { typename T::mapped_type; }) {
    for (auto count = take<size_t>(in); count > 0; --count) {
      auto& item = value[take<typename T::key_type>(in)];
      item = take<typename T::mapped_type>(in);
    }
  } else if constexpr (std::ranges::range<T>) {
    value.resize(take<size_t>(in));
    for (auto& item : value) item = take<typename T::value_type>(in);
  } else {
    std::apply([&]<typename... Field>(Field&... field) { ((field = take<Field>(in)), ...); }, fields_of(value));
  }
  return value;
}

}  // namespace

std::string encode_message(const Message& message) {
  std::string out;
  put(out, message);
  return out;
}

Message decode_message(std::string_view bytes) {
  Bytes in(bytes);
  return take<Message>(in);
}

}  // namespace wheelgate
