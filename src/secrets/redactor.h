#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <unordered_set>

#include "model/package.h"
#include "secrets/table.h"

namespace wheelgate {

// Puts *** for credentials. Every text that the program prints or stores goes through this, since any rule or message
// may quote a line, a requirement or an argument, and reports end up in public logs.
//
// A credential is recognised by its form: by the table `secrets`, or as a part of a URL. But the program also takes
// text apart, as when it splits an RPATH at each colon or puts a name in lower case. So the redactor is shown the
// inputs first, and then knows the pieces of their credentials wherever they turn up.
class Redactor {
 public:
  explicit Redactor(std::shared_ptr<const SecretTable> table) : table_(std::move(table)) {}

  // `file` is the member that the text is from.
  void learn(std::string_view text, std::string_view file = {}) { remember(pieces_in(text, file)); }
  // For text that is known to be a secret, whatever its form.
  void learn_secret(std::string_view secret);
  // Learning in two steps, of which the first may be taken on any thread or in a worker process.
  std::vector<std::string> pieces_in(const Package& package) const;
  void remember(const std::vector<std::string>& pieces) { pieces_.insert_range(pieces); }

  // Returns whether it hid anything.
  bool hide(std::string& text, std::string_view file = {}) const;
  std::string hidden(std::string_view text) const;

  // What was learned stays.
  void set_table(std::shared_ptr<const SecretTable> table) {
    table_ = std::move(table);
    last_file_.clear();
    last_kinds_.clear();
  }

 private:
  struct Part {
    std::string_view text;
    bool is_real = false;
    bool is_key = false;
  };
  std::vector<Part> recognised(std::string_view text, std::span<const SecretKind* const> file_kinds) const;
  std::vector<std::string> pieces_in(std::string_view text, std::string_view file) const;
  void add_learned(std::string_view text, std::vector<Part>& parts) const;

  std::shared_ptr<const SecretTable> table_;
  std::unordered_set<std::string> pieces_;  // in lower case
  std::vector<std::string> whole_secrets_;

  // Values come file by file.
  mutable std::string last_file_;
  mutable std::vector<const SecretKind*> last_kinds_;
};

}  // namespace wheelgate
