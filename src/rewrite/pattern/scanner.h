// The tokens of a rule file. Names, strings, attributes, graphs and comments are those of ONNX's parser.
#pragma once

#include <onnx/defs/parser.h>

#include <string>
#include <string_view>
#include <utility>

#include "fail.h"
#include "rewrite/pattern/pattern.h"

namespace onnx_rewrite::pattern {

template <typename... Args>
[[noreturn]] void fail_at(std::string_view file, int line, fmt::format_string<Args...> message,
                          Args&&... args) {
  fail(ErrorKind::kUsage, "{}:{}: {}", file, line, fmt::format(message, std::forward<Args>(args)...));
}

/// Every mistake is thrown, with its file and line.
class Scanner : private onnx::OnnxParser {
 public:
  /// Both have to outlive it.
  Scanner(std::string_view text, std::string_view file) : OnnxParser(text), file_(file) {}

  std::string_view file() const { return file_; }

  /// Of the next token, or of the last one at the end.
  int line();
  bool is_at_end() { return EndOfInput(); }
  char peek() { return static_cast<char>(NextChar()); }
  bool is_at_number();
  bool is_at_word(std::string_view word) { return PeekIdentifier() == word; }

  size_t position() const { return pos_; }
  void go_back_to(size_t position) { pos_ = position; }

  /// Takes a keyword or punctuation if it is next.
  bool accept(std::string_view token);
  void expect(std::string_view token);

  /// In these, `what` completes "expected ...".
  [[noreturn]] void fail_expected(std::string_view what);
  std::string identifier(std::string_view what);
  std::string quoted(std::string_view what);

  /// A word that may have hyphens and dots, as the name of a rule or of a domain does.
  std::string label(std::string_view what);

  double number();
  int64_t integer();
  Numbers numbers();
  Attribute attribute();
  void skip_graph();

 private:
  template <typename Proto>
  void parse_with_onnx(Proto& proto);

  std::string_view file_;
  size_t counted_ = 0;  // How far `line_` holds.
  int line_ = 1;
};

}  // namespace onnx_rewrite::pattern
