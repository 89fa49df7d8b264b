#include "rewrite/pattern/scanner.h"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "io/load/tensor_importer.h"

namespace onnx_rewrite::pattern {
namespace {

bool is_label_character(char letter) {
  return onnx::IsAlnum(letter) || letter == '_' || letter == '-' || letter == '.';
}

/// Nothing for a kind that a rule cannot hold.
std::optional<AttributeValue> value_of(onnx::AttributeProto& proto) {
  using Proto = onnx::AttributeProto;
  if (proto.has_ref_attr_name()) return AttributeReference{proto.ref_attr_name()};
  switch (proto.type()) {
    case Proto::INT: return proto.i();
    case Proto::FLOAT: return proto.f();
    case Proto::STRING: return proto.s();
    case Proto::INTS: return std::vector<int64_t>(proto.ints().begin(), proto.ints().end());
    case Proto::FLOATS: return std::vector<float>(proto.floats().begin(), proto.floats().end());
    case Proto::STRINGS: return std::vector<std::string>(proto.strings().begin(), proto.strings().end());
    case Proto::TYPE_PROTO: return int64_t{proto.tp().tensor_type().elem_type()};  // As in `to = float`.
    case Proto::TENSOR: break;
    default: return std::nullopt;
  }
  if (proto.t().external_data_size() > 0) return std::nullopt;
  const Payloads no_payloads;
  DataFiles no_files(nullptr);
  return TensorImporter(no_payloads, no_files).import(*proto.mutable_t(), proto.name());
}

}  // namespace

int Scanner::line() {
  const size_t place = is_at_end() ? input_.find_last_not_of(" \t\n") + 1 : pos_;
  const auto [from, to] = std::minmax(counted_, place);
  const auto breaks = static_cast<int>(std::ranges::count(input_.substr(from, to - from), '\n'));
  line_ += place > counted_ ? breaks : -breaks;
  counted_ = place;
  return line_;
}

bool Scanner::is_at_number() { return onnx::IsDigit(peek()) || peek() == '-' || is_at_word("inf"); }

bool Scanner::accept(std::string_view token) {
  SkipWhiteSpace();
  const bool is_next =
      onnx::IsAlpha(token.front()) ? is_at_word(token) : input_.substr(pos_).starts_with(token);
  if (is_next) pos_ += token.size();
  return is_next;
}

void Scanner::expect(std::string_view token) {
  if (!accept(token)) fail_expected(fmt::format("'{}'", token));
}

void Scanner::fail_expected(std::string_view what) {
  if (is_at_end()) fail_at(file_, line(), "expected {}, but the file ends", what);
  const std::string_view rest = input_.substr(pos_, 24);
  const std::string_view found = rest.substr(0, rest.find_first_of(" \t\n"));
  if (std::ranges::any_of(found, [](unsigned char letter) { return letter < ' ' || letter > '~'; }))
    fail_at(file_, line(), "expected {}, but found a character that is not plain ASCII", what);
  fail_at(file_, line(), "expected {}, but found '{}'", what, found);
}

std::string Scanner::identifier(std::string_view what) {
  std::string name = ParseOptionalIdentifier();
  if (name.empty()) fail_expected(what);
  return name;
}

std::string Scanner::quoted(std::string_view what) {
  if (peek() != '"') fail_expected(what);
  const int start = line();
  std::string text;
  if (!ParserBase::Parse(text).IsOK() || text.find('\n') != std::string::npos)
    fail_at(file_, start, "the string has no closing quote on its line");
  return text;
}

std::string Scanner::label(std::string_view what) {
  if (!onnx::IsAlpha(peek())) fail_expected(what);
  const size_t start = pos_;
  while (!AtEnd() && is_label_character(Cur())) ++pos_;
  return std::string(input_.substr(start, pos_ - start));
}

double Scanner::number() {
  SkipWhiteSpace();
  double value = 0;
  const auto [end, error] = std::from_chars(input_.data() + pos_, input_.data() + input_.size(), value);
  if (error != std::errc() || std::isnan(value)) fail_expected("a number");
  pos_ = end - input_.data();
  return value;
}

int64_t Scanner::integer() {
  const int start = line();
  const double value = number();
  if (value != std::trunc(value) || std::abs(value) > 1e9) fail_at(file_, start, "expected a small integer");
  return static_cast<int64_t>(value);
}

Numbers Scanner::numbers() {
  if (!accept("[")) return {{number()}};
  Numbers list{.is_list = true};
  while (!accept("]")) {
    if (!list.elements.empty()) expect(",");
    list.elements.push_back(number());
  }
  return list;
}

template <typename Proto>
void Scanner::parse_with_onnx(Proto& proto) {
  std::string complaint;
  try {
    const auto status = OnnxParser::Parse(proto);
    if (status.IsOK()) return;
    complaint = status.ErrorMessage();
  } catch (const std::exception& error) {  // A number that is out of range.
    complaint = error.what();
  }
  fail_at(file_, line(), "this is not in ONNX's text syntax: {}",
          one_line(complaint.substr(complaint.rfind('\n') + 1)));
}

Attribute Scanner::attribute() {
  const int start = line();
  onnx::AttributeProto proto;
  parse_with_onnx(proto);
  std::optional<AttributeValue> value;
  try {
    value = value_of(proto);
  } catch (const Error&) {
    fail_at(file_, start, "the elements of the tensor '{}' do not fit its type and shape", proto.name());
  }
  if (!value) {
    fail_at(file_, start, "'{}' has to be a number, a string, a list, a type, a tensor or a @name",
            proto.name());
  }
  return {proto.name(), *std::move(value)};
}

void Scanner::skip_graph() {
  onnx::GraphProto graph;
  parse_with_onnx(graph);
}

}  // namespace onnx_rewrite::pattern
