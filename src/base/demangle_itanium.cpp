// An Itanium name can refer back to its own earlier parts, so its spelling can be exponentially longer than it is.
// LLVM's parser and printer have no limits, but both can be extended with some.

#include <cstdlib>
#include <memory_resource>

#include <llvm/Demangle/ItaniumDemangle.h>

#include "base/demanglers.h"

namespace wheelgate {
namespace {

namespace itanium = llvm::itanium_demangle;
using itanium::Node;

constexpr size_t longest_name = 64 << 10;
constexpr size_t most_growth = 128;
constexpr size_t longest_spelling = 256 << 10;
constexpr int deepest_nesting = 512;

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

// Each cycle in the grammar passes through one of these.
class Parser : public itanium::AbstractManglingParser<Parser, Arena> {
 public:
  using Base = AbstractManglingParser;
  explicit Parser(std::string_view raw) : Base(raw.begin(), raw.end()) {}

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
    const itanium::ScopedOverride<int> deeper(depth_, depth_ + 1);
    return depth_ > deepest_nesting ? nullptr : (this->*step)(arguments...);
  }

  int depth_ = 0;
};
// NOLINTEND(readability-identifier-naming, bugprone-derived-method-shadowing-base-method)

class Printer : public itanium::OutputBuffer {
 public:
  explicit Printer(size_t limit) : limit_(limit) {}
  ~Printer() override { std::free(getBuffer()); }

  void printLeft(const Node& node) override {
    print(node, [this](const Node& shown) { OutputBuffer::printLeft(shown); });
  }
  void printRight(const Node& node) override {
    print(node, [this](const Node& shown) { OutputBuffer::printRight(shown); });
  }

  struct Full {};

 private:
  void print(const Node& node, const auto& print_side) {
    const itanium::ScopedOverride<int> deeper(depth_, depth_ + 1);
    if (++steps_ > limit_ || getCurrentPosition() > limit_ || depth_ > deepest_nesting) {
      throw Full{};
    }
    if (node.getKind() == Node::KSpecialSubstitution) {
      print_side(itanium::ExpandedSpecialSubstitution(static_cast<const itanium::SpecialSubstitution*>(&node)));
    } else if (node.getKind() == Node::KFunctionEncoding) {
      static_cast<const itanium::FunctionEncoding&>(node).match(
          [&](const Node* /*returned*/, auto... rest) { print_side(itanium::FunctionEncoding(nullptr, rest...)); });
    } else {
      print_side(node);
    }
  }

  size_t limit_;
  size_t steps_ = 0;
  int depth_ = 0;
};

}  // namespace

std::optional<std::string> demangle_itanium(std::string_view raw) {
  if (raw.size() > longest_name) return std::nullopt;
  Parser parser(raw);
  const Node* root = parser.parse();
  if (root == nullptr) return std::nullopt;
  Printer printer(std::min(raw.size() * most_growth, longest_spelling));
  try {
    root->print(printer);
  } catch (const Printer::Full&) {
    // What fitted is kept, so that a pattern for the start of the name still matches.
    printer += "...";
  }
  return std::string(std::string_view(printer));
}

}  // namespace wheelgate
