#include <onnx/defs/parser.h>

#include <algorithm>
#include <clocale>
#include <exception>
#include <string>

#include "fail.h"
#include "io/load/diagnose.h"
#include "io/load/parsed_model.h"
#include "io/proto/wire.h"

namespace onnx_rewrite {
namespace {

size_t end_of_string(std::string_view text, size_t opening_quote) {
  size_t position = opening_quote + 1;
  while (position < text.size() && text[position] != '"') position += text[position] == '\\' ? 2 : 1;
  return position;
}

/// ONNX's parser recurses without a limit, so brackets are counted first.
void require_shallow(std::string_view text) {
  constexpr int kMaxOpenBrackets = 4 * kMaxGraphDepth;
  int open = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    const char letter = text[i];
    if (letter == '"') i = end_of_string(text, i);
    if (letter == '#') i = std::min(text.find('\n', i), text.size());
    if (letter == '{' || letter == '(' || letter == '[') ++open;
    if (letter == '}' || letter == ')' || letter == ']') --open;
    if (open > kMaxOpenBrackets) fail_nested_too_deep();
  }
}

/// ONNX's parser reads 1.5 as 1 if a host program has set a locale with a decimal comma.
class PlainLocale {
 public:
  PlainLocale() : previous_(::uselocale(plain())) {}
  PlainLocale(const PlainLocale&) = delete;
  PlainLocale& operator=(const PlainLocale&) = delete;
  ~PlainLocale() { ::uselocale(previous_); }

 private:
  static locale_t plain() {
    static const locale_t locale = ::newlocale(LC_ALL_MASK, "C", nullptr);
    return locale;
  }

  locale_t previous_;
};

/// The parser's complaint, or nothing.
std::string parse_into(const std::string& text, onnx::ModelProto& model) {
  if (text.find('\0') != std::string::npos) return "it is binary. If it is a model, name it *.onnx";
  try {
    const PlainLocale locale;
    onnx::OnnxParser parser(text);
    const auto status = parser.Parse(model);
    return status.IsOK() ? std::string() : status.ErrorMessage();
  } catch (const std::exception& error) {  // A number that is out of range.
    return fmt::format("a number cannot be read ({})", error.what());
  }
}

}  // namespace

ParsedModel parse_text(const InputFile& file) {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  if (file.size() > kProtobufLimit) {
    fail(ErrorKind::kUnreadableInput,
         "'{}' is over 2 GB, which is too much for a text model. Save it as .onnx, or if it is binary, name "
         "it so",
         file.path().string());
  }
  std::string text = file.read_all();
  if (text.starts_with(kByteOrderMark)) text.erase(0, kByteOrderMark.size());
  if (text.find('\n') == std::string::npos)
    std::ranges::replace(text, '\r', '\n');  // Or a comment would never end.
  require_shallow(text);
  ParsedModel parsed;
  if (const std::string complaint = parse_into(text, *parsed.proto); !complaint.empty()) {
    fail_if_placeholder(file);
    fail(ErrorKind::kUnreadableInput, "'{}' is not in ONNX's text syntax: {}", file.path().string(),
         complaint);
  }
  return parsed;
}

}  // namespace onnx_rewrite
