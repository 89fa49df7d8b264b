#include "passes/convert/float16/raw_inputs.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "analysis/constants/parameters.h"
#include "passes/convert/float16/operators.h"
#include "passes/convert/float16/weights.h"

namespace onnx_rewrite::float16 {
namespace {

/// How many deviations a mean may be, so that the normalized data is off by under a hundredth.
constexpr double kMostDeviations = 16;

const Value* before_moves(const Value* value) {
  constexpr int kMostSteps = 32;
  for (int step = 0;
       step < kMostSteps && value && value->producer() && family_of(*value->producer()) == Family::kMoves;
       ++step)
    value = value->producer()->input(0);
  return value;
}

double smallest_of(const Value* parameter) {
  const Value* source = stored_source(parameter);
  const TensorPtr stored = source ? stored_floats(*source) : nullptr;
  return stored ? smallest_from(*stored, std::numeric_limits<double>::min()) : 1;
}

/// The most by which a reader of the value magnifies it with a constant. Zero if none scales it.
double gain_after(const Value& value, const Magnitudes& magnitudes) {
  double gain = 0;
  for (const auto& [reader, index] : value.uses()) {
    if (reader && reader->is("Cast")) gain = std::max(gain, gain_after(*reader->output(0), magnitudes));
    if (!reader || !reader->is_one_of({"Div", "Mul"}) || !is_parameter(reader->input(1 - index))) continue;
    const Value* factor = reader->input(1 - index);
    gain = std::max(gain, reader->is("Div") ? 1 / smallest_of(factor) : magnitudes.of(*factor).peak);
  }
  return gain;
}

}  // namespace

bool is_unchanged_input(const Value* value) {
  value = before_moves(value);
  return value && value->is_graph_input() && !value->initializer() && value->graph().is_main();
}

bool is_raw_input(const Value* value) {
  constexpr int kMostSteps = 4;
  for (int step = 0; step < kMostSteps && !is_unchanged_input(value); ++step) {
    value = before_moves(value);
    const Node* node = value ? value->producer() : nullptr;
    if (!node || !node->is_one_of({"Add", "Div", "Mul", "Sub"})) return false;
    if (is_parameter(node->input(0)) == is_parameter(node->input(1))) return false;
    value = node->input(is_parameter(node->input(0)) ? 1 : 0);
  }
  return is_unchanged_input(value);
}

bool standardizes_wide_data(const Node& node, size_t data, const Magnitudes& magnitudes) {
  const bool is_norm = node.is("BatchNormalization") && data == 0;
  const bool takes_constant = is_norm || node.is_one_of({"Add", "Sub"}) || (node.is("Div") && data == 0);
  const Value* constant = node.input(is_norm ? 3 : 1 - data);
  if (!takes_constant || !is_parameter(constant) || !node.output(0) || !is_raw_input(node.input(data)))
    return false;
  const double size = magnitudes.of_operand(node, *constant).peak;
  if (size > kOrdinaryPeak || node.is("Div")) return size > kOrdinaryPeak;
  // A product that makes a mask normalizes nothing.
  const auto makes_mask = [&](const Use& use) { return use.node && magnitudes.masks().carries(*use.node); };
  if (std::ranges::any_of(node.output(0)->uses(), makes_mask)) return false;
  const double gain =
      is_norm ? 1 / std::sqrt(smallest_of(node.input(4))) : gain_after(*node.output(0), magnitudes);
  return size * gain > kMostDeviations;
}

}  // namespace onnx_rewrite::float16
