#include "analysis/shapes/inference_memo.h"

#include <algorithm>
#include <cstdint>
#include <span>
#include <string_view>
#include <utility>

#include "analysis/shapes/onnx_inference.h"

namespace onnx_rewrite {
namespace {

/// All that ONNX gets to see of a node, as bytes. Of expressions it learns only which are the same.
class Question {
 public:
  explicit Question(const NodeView& view) {
    constexpr size_t kUsualBytes = 256;
    key_.reserve(kUsualBytes);
    const Node& node = view.node();
    write(reinterpret_cast<uintptr_t>(&node.op()));
    write(view.opset());
    write(node.outputs().size());
    for (const Value* output : node.outputs()) write(output != nullptr);
    write(view.input_count());
    for (size_t i = 0; i < view.input_count(); ++i) {
      write(view.has_input(i));
      if (view.has_input(i)) write_input(view.input(i));
    }
    for (const Attribute& attribute : view.attributes()) write_attribute(attribute);
  }

  /// Whether another node with this key gets the same answer, unless ONNX reads data that is not in it.
  bool is_complete() const { return is_complete_; }
  const std::string& key() const { return key_; }
  const std::vector<Dim>& expressions() const { return expressions_; }

 private:
  template <typename T>
  void write(T plain) {
    key_.append(reinterpret_cast<const char*>(&plain), sizeof plain);
  }

  void write_list(const auto& list) {
    const std::span<const std::byte> bytes = std::as_bytes(std::span(list));
    write(bytes.size());
    key_.append(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  }

  void write_dim(const Dim& dim) {
    write(dim.number().has_value());
    write(dim.number() ? *dim.number() : place_of(dim));
  }

  int64_t place_of(const Dim& expression) {
    constexpr int64_t kMostExpressions = 16;  // So that searching them is quick.
    const auto is_it = [&](const Dim& other) { return is_same(expression, other); };
    const int64_t place = std::ranges::find_if(expressions_, is_it) - expressions_.begin();
    is_complete_ = is_complete_ && expression.is_known() && place < kMostExpressions;
    if (is_complete_ && place == std::ssize(expressions_)) expressions_.push_back(expression);
    return place;
  }

  void write_input(const Facts& facts) {
    write(facts.type);
    write_list(facts.container_type);
    write(facts.shape ? std::ssize(*facts.shape) : -1);
    if (facts.shape) std::ranges::for_each(*facts.shape, [&](const Dim& dim) { write_dim(dim); });
    write(facts.constant != nullptr);
    const bool has_numbers = has_known_numbers(facts);
    write(has_numbers);
    if (has_numbers) std::ranges::for_each(*facts.contents, [&](const Dim& dim) { write(dim.constant()); });
  }

  void write_attribute(const Attribute& attribute) {
    write_list(attribute.name);
    write(attribute.value.index());
    if (const auto* integer = attribute.as<int64_t>()) {
      write(*integer);
    } else if (const auto* real = attribute.as<float>()) {
      write(*real);
    } else if (const auto* text = attribute.as<std::string>()) {
      write_list(*text);
    } else if (const auto* integers = attribute.as<std::vector<int64_t>>()) {
      write_list(*integers);
    } else {
      is_complete_ = false;
    }
  }

  std::string key_;
  std::vector<Dim> expressions_;
  bool is_complete_ = true;
};

/// Puts each of `to` for its counterpart in `from`.
void substitute(Shape& shape, std::span<const Dim> from, std::span<const Dim> to) {
  for (Dim& dim : shape) {
    if (dim.terms().empty()) continue;
    const auto found = std::ranges::find_if(from, [&](const Dim& old) { return is_same(dim, old); });
    dim = to[found - from.begin()];
  }
}

}  // namespace

std::optional<std::string> InferenceMemo::infer(NodeView& view) {
  const Question question(view);
  if (const auto found = question.is_complete() ? answers_.find(question.key()) : answers_.end();
      found != answers_.end()) {
    const Answer& answer = found->second;
    view.outputs() = answer.outputs;
    for (Facts& output : view.outputs()) {
      if (output.shape) substitute(*output.shape, answer.expressions, question.expressions());
    }
    return answer.objection;
  }
  OnnxVerdict verdict = infer_with_onnx(view);
  if (question.is_complete() && !verdict.has_read_weights)
    answers_.try_emplace(question.key(), Answer{question.expressions(), view.outputs(), verdict.objection});
  return std::move(verdict.objection);
}

}  // namespace onnx_rewrite
