#include "write/python_code.h"

#include "base/text.h"
#include "syntax/python/lexer.h"
#include "syntax/python_summary.h"

namespace wheelgate {
namespace {

// Before 3.8, Python has no add_dll_directory and searches PATH.
constexpr std::string_view hook_start =
    R"(# Added by wheelgate repair, so that Windows finds the DLLs that this package needs.
def _wheelgate_add_dll_folders():
    import os

    here = os.path.dirname(os.path.abspath(__file__))
    for folder in FOLDERS:
        folder = os.path.normpath(os.path.join(here, folder))
        if not hasattr(os, "add_dll_directory"):
            os.environ["PATH"] = folder + os.pathsep + os.environ.get("PATH", "")
        elif os.path.isdir(folder):
            os.add_dll_directory(folder)
)";
constexpr std::string_view hook_preloads = R"(    import ctypes

    for delay_loaded in FILES:
        try:
            ctypes.WinDLL(os.path.normpath(os.path.join(here, delay_loaded)))
        except OSError:
            pass
)";
constexpr std::string_view hook_end = R"(

_wheelgate_add_dll_folders()
del _wheelgate_add_dll_folders

)";

// Installers write their interpreter into the first line. Python ignores two signals, which a program would inherit.
constexpr std::string_view launcher_text = R"(#!python
# Added by wheelgate repair. The program lies in site-packages, where it can find its libraries.
import os
import signal
import sys

program = PROGRAM
for folder in sys.path:
    path = os.path.join(folder, program)
    if os.path.isfile(path):
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
        signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
        os.execv(path, sys.argv)
sys.exit(program + " is not installed")
)";

std::string literal(std::string_view value) {
  std::string quoted = "\"";
  for (const char c : value) {
    const bool is_plain = static_cast<uint8_t>(c) >= ' ' && c != '"' && c != '\\';
    quoted += is_plain ? std::string(1, c) : text("\\x{:02x}", static_cast<int>(c));
  }
  return quoted + '"';
}

std::string list_of(const std::set<std::string>& values) {
  std::vector<std::string> literals(values.size());
  std::ranges::transform(values, literals.begin(), literal);
  return text("[{}]", join(literals, ", "));
}

// If the lexer is at a statement that has to stay first, it moves past it.
bool skip_preamble(python::Lexer& lexer, bool may_be_docstring) {
  using python::Token;
  python::Lexer ahead = lexer;
  if (ahead.token == Token::kw_from) {
    ahead.next();
    if (ahead.text() != "__future__") return false;
    while (ahead.token != Token::newline && ahead.token != Token::semicolon && ahead.token != Token::end) ahead.next();
  } else {
    constexpr std::array parts{Token::string, Token::left_paren, Token::right_paren};
    if (!may_be_docstring || !std::ranges::contains(parts, ahead.token)) return false;
    while (std::ranges::contains(parts, ahead.token)) ahead.next();
  }
  if (ahead.token == Token::semicolon) {
    ahead.next();
    if (ahead.token != Token::newline)
      fail(ErrorKind::unsupported, "its first statement must start a line, and not follow a semicolon");
  }
  if (ahead.token != Token::newline && ahead.token != Token::end) return false;
  if (ahead.token == Token::newline) ahead.next();
  lexer = ahead;
  return true;
}

// The offset of the line with the first other statement, or the size if there is none.
size_t first_statement(std::string_view bytes) {
  python::Source source(bytes);
  python::Lexer lexer(source);
  try {
    lexer.next();
    for (bool is_first = true; skip_preamble(lexer, is_first);) is_first = false;
  } catch (const python::SyntaxError& error) {
    fail(ErrorKind::unsupported, "it is not valid Python: {}", error.message);
  }
  if (lexer.token == python::Token::end) return bytes.size();
  size_t at = bytes.starts_with("\xEF\xBB\xBF") ? 3 : 0;
  for (uint32_t line = source.line_of(lexer.start); line > 1; --line) {
    at = bytes.find_first_of("\r\n", at);
    at += bytes.substr(at).starts_with("\r\n") ? 2 : 1;
  }
  return at;
}

}  // namespace

std::string with_dll_hook(std::string_view source, const DllHook& hook) {
  std::string code = replace_all(hook_start, "FOLDERS", list_of(hook.folders));
  if (!hook.preloads.empty()) code += replace_all(hook_preloads, "FILES", list_of(hook.preloads));
  code += hook_end;
  const std::string_view newline = source.contains("\r\n") ? "\r\n" : "\n";
  code = replace_all(code, "\n", newline);
  std::string result(source);
  if (source.contains(code)) return result;
  const size_t at = first_statement(source);
  if (at == source.size() && at > 0 && !source.ends_with('\n')) code.insert(0, newline);
  result.insert(at, code);
  if (const std::optional<PythonFault> fault = summarize_python(result).fault; fault && !summarize_python(source).fault)
    fail(ErrorKind::unsupported, "wheelgate's edit of it went wrong: {}", fault->message);
  return result;
}

std::string launcher_script(const ProgramLauncher& launcher) {
  return replace_all(launcher_text, "PROGRAM", literal(launcher.program));
}

}  // namespace wheelgate
