#include "rewrite/pattern/parse_block.h"

#include <algorithm>
#include <utility>

namespace onnx_rewrite::pattern {
namespace {

class BlockParser {
 public:
  BlockParser(Scanner& scanner, OperatorVariable variable) : scanner_(scanner), variable_(variable) {}

  Block run() && {
    block_.line = scanner_.line();
    scanner_.expect("{");
    while (!scanner_.accept("}")) parse_statement();
    return std::move(block_);
  }

 private:
  void parse_statement() {
    const int line = scanner_.line();
    std::vector<std::string> outputs{scanner_.identifier("the name of a value, or '}'")};
    while (scanner_.accept(",")) outputs.push_back(scanner_.identifier("the name of a value"));
    if (!scanner_.accept("=")) {
      fail_at(scanner_.file(), line, "expected '=' after '{}', or a '}}' before it", outputs.back());
    }
    std::string name = scanner_.label("an operator or a value");
    if (is_at_call() || outputs.size() > 1) {
      parse_call(name, std::move(outputs), line);
    } else {
      block_.aliases.push_back({outputs.front(), std::move(name), line});
    }
  }

  bool is_at_call() { return scanner_.peek() == '(' || scanner_.peek() == '<'; }

  void parse_call(std::string_view name, std::vector<std::string> outputs, int line) {
    constexpr size_t kMostCalls = 256;  // Parsing and matching recurse.
    if (++call_count_ > kMostCalls)
      fail_at(scanner_.file(), line, "there are over {} nodes here", kMostCalls);
    if (name == variable_.name) name = variable_.op;
    const size_t dot = name.rfind('.');
    Call call{
        .domain = std::string(dot == std::string_view::npos ? "" : canonical_domain(name.substr(0, dot))),
        .op = std::string(name.substr(dot + 1)),
        .outputs = std::move(outputs),
        .line = line};
    parse_attributes(call);
    parse_inputs(call);
    parse_attributes(call);  // ONNX takes them on either side.
    block_.calls.push_back(std::move(call));
  }

  void parse_attributes(Call& call) {
    if (!scanner_.accept("<")) return;
    do {
      call.allows_more_attributes = scanner_.accept("...");
      if (call.allows_more_attributes) break;
      const std::string& name = call.attributes.emplace_back(scanner_.attribute()).name;
      if (std::ranges::count(call.attributes, name, &Attribute::name) > 1)
        fail_at(scanner_.file(), call.line, "the attribute '{}' is given twice", name);
    } while (scanner_.accept(","));
    scanner_.expect(">");
  }

  void parse_inputs(Call& call) {
    scanner_.expect("(");
    if (scanner_.accept(")")) return;
    do {
      call.allows_more_inputs = scanner_.accept("...");
      if (!call.allows_more_inputs) call.inputs.push_back(parse_argument());
    } while (!call.allows_more_inputs && scanner_.accept(","));
    scanner_.expect(")");
  }

  Argument parse_argument() {
    using enum Argument::Kind;
    if (scanner_.peek() == ',' || scanner_.accept("\"\"")) return {};
    if (scanner_.is_at_number() || scanner_.peek() == '[') return {kNumbers, {}, scanner_.numbers()};
    if (scanner_.accept("@")) return {kAttribute, scanner_.identifier("a name after '@'")};
    const int line = scanner_.line();
    std::string name = scanner_.peek() == '_' ? scanner_.identifier("an input") : scanner_.label("an input");
    if (!is_at_call()) return {kValue, std::move(name)};
    std::string output = fmt::format("#{}", call_count_);  // No name in a file can start so.
    parse_call(name, {output}, line);
    return {kValue, std::move(output)};
  }

  Scanner& scanner_;
  OperatorVariable variable_;
  Block block_;
  size_t call_count_ = 0;
};

}  // namespace

Block parse_block(Scanner& scanner, OperatorVariable variable) {
  return BlockParser(scanner, variable).run();
}

}  // namespace onnx_rewrite::pattern
