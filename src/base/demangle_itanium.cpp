// An Itanium name can refer back to its own earlier parts, so its spelling can be exponentially longer than it is.
// LLVM's parser and printer have no limits, but both can be extended with some.

#include <algorithm>
#include <array>
#include <cstdlib>
#include <memory_resource>

#include <llvm/Demangle/ItaniumDemangle.h>

#include "base/demanglers.h"

namespace wheelgate {
namespace {

namespace itanium = llvm::itanium_demangle;
using itanium::Node;

// Parser and printer go about this many calls deeper for each template within a template.
constexpr uint64_t calls_per_level = 4;

// The names of these functions are LLVM's.
// NOLINTBEGIN(readability-identifier-naming, bugprone-derived-method-shadowing-base-method)
class Arena {
 public:
  template <typename T, typename... Args>
  T* makeNode(Args&&... args) {
    return new (memory_.allocate(sizeof(T), alignof(T))) T(std::forward<Args>(args)...);
  }
  void* allocateNodeArray(size_t count) { return memory_.allocate(count * sizeof(void*), alignof(void*)); }

 private:
  std::array<std::byte, 8192> first_block_;
  std::pmr::monotonic_buffer_resource memory_{first_block_.data(), first_block_.size()};
};

// Each cycle in the grammar passes through one of these, but for those of `unseen_nesting`.
class Parser : public itanium::AbstractManglingParser<Parser, Arena> {
 public:
  using Base = AbstractManglingParser;
  Parser(std::string_view raw, const DemanglingMeter& meter)
      : Base(raw.data(), raw.data() + raw.size()), meter_(meter) {}

  Node* parseType() { return nested(&Base::parseType); }
  Node* parseQualifiedType() { return nested(&Base::parseQualifiedType); }
  Node* parseExpr() { return nested(&Base::parseExpr); }
  Node* parseBracedExpr() { return nested(&Base::parseBracedExpr); }
  Node* parseTemplateArg() { return nested(&Base::parseTemplateArg); }
  Node* parseTemplateParamDecl(TemplateParamList* list) { return nested(&Base::parseTemplateParamDecl, list); }
  Node* parseEncoding(bool with_parameters = true) { return nested(&Base::parseEncoding, with_parameters); }
  Node* parseName(NameState* state = nullptr) { return nested(&Base::parseName, state); }

 private:
  Node* nested(auto step, auto... arguments) {
    const itanium::ScopedOverride<uint64_t> deeper(depth_, depth_ + 1);
    meter_.check_nesting(depth_ / calls_per_level);
    return (this->*step)(arguments...);
  }

  const DemanglingMeter& meter_;
  uint64_t depth_ = 0;
};
// NOLINTEND(readability-identifier-naming, bugprone-derived-method-shadowing-base-method)

class Printer : public itanium::OutputBuffer {
 public:
  explicit Printer(DemanglingMeter& meter) : meter_(meter) {}
  ~Printer() override { std::free(getBuffer()); }

  void printLeft(const Node& node) override {
    print(node, [this](const Node& shown) { OutputBuffer::printLeft(shown); });
  }
  void printRight(const Node& node) override {
    print(node, [this](const Node& shown) { OutputBuffer::printRight(shown); });
  }

 private:
  void print(const Node& node, const auto& print_side) {
    const itanium::ScopedOverride<uint64_t> deeper(depth_, depth_ + 1);
    meter_.check_nesting(depth_ / calls_per_level);
    // An empty parameter pack takes a step and writes nothing.
    const uint64_t length = std::max<uint64_t>(++steps_, getCurrentPosition());
    meter_.set_effort(length);
    meter_.check_length(length);
    if (node.getKind() == Node::KSpecialSubstitution) {
      print_side(itanium::ExpandedSpecialSubstitution(static_cast<const itanium::SpecialSubstitution*>(&node)));
    } else if (node.getKind() == Node::KFunctionEncoding) {
      static_cast<const itanium::FunctionEncoding&>(node).match(
          [&](const Node* /*returned*/, auto... rest) { print_side(itanium::FunctionEncoding(nullptr, rest...)); });
    } else {
      print_side(node);
    }
  }

  DemanglingMeter& meter_;
  size_t steps_ = 0;
  uint64_t depth_ = 0;
};

// For a vendor's type of a type, and a template parameter's own parameters, LLVM calls itself past the hooks.
uint64_t unseen_nesting(std::string_view raw) {
  uint64_t count = 0;
  for (size_t at = 1; at < raw.size(); ++at) {
    const std::string_view pair = raw.substr(at - 1, 2);
    count += pair == "Iu" || pair == "Tt" || pair == "Tp" ? 1 : 0;
  }
  return count;
}

}  // namespace

std::optional<std::string> demangle_itanium(std::string_view raw, DemanglingMeter& meter) {
  meter.check_length(raw.size());
  if (raw.size() > meter.most_nesting) meter.check_nesting(unseen_nesting(raw) / calls_per_level);
  Parser parser(raw, meter);
  const Node* root = parser.parse();
  if (root == nullptr) return std::nullopt;
  Printer printer(meter);
  root->print(printer);
  return std::string(std::string_view(printer));
}

}  // namespace wheelgate
