#include "passes/optimize/fold_constants/work.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <string>
#include <vector>

#include "analysis/operators/einsum.h"

namespace onnx_rewrite::fold {
namespace {

/// A second or so of float arithmetic on one core.
constexpr double kMostOperations = 0x1p32;

double extent_of(const Dim& dim) { return static_cast<double>(dim.number().value_or(1)); }

double count_of(std::span<const Dim> dims) {
  double count = 1;
  for (const Dim& dim : dims) count *= extent_of(dim);
  return count;
}

/// Counts multiply-adds or comparisons, for the operators whose work outgrows their operands.
class WorkEstimate {
 public:
  WorkEstimate(const Node& node, std::span<const Facts* const> inputs, std::span<const Facts> outputs)
      : node_(node),
        inputs_(inputs),
        results_(outputs.empty() ? 0 : count_of(outputs[0].shape.value_or(Shape()))) {}

  double operations() const {
    if (node_.is_one_of({"MatMul", "MatMulInteger", "QLinearMatMul"}))
      return results_ * (shape(0).empty() ? 1 : extent_of(shape(0).back()));
    if (node_.is("Gemm")) return std::sqrt(count(0) * count(1) * results_);
    if (node_.is_one_of({"Conv", "ConvInteger", "DeformConv"})) return results_ * count(1, /*first_axis=*/1);
    if (node_.is("QLinearConv")) return results_ * count(3, /*first_axis=*/1);
    if (node_.is("ConvTranspose")) return count(0) * count(1, /*first_axis=*/1);
    if (node_.is_one_of({"AveragePool", "LpPool", "MaxPool"})) return results_ * window();
    if (node_.is("LRN"))
      return results_ * static_cast<double>(node_.attribute_or<int64_t>("size", 1).value_or(1));
    if (node_.is_one_of({"GRU", "LSTM", "RNN"}))
      return count(0) / count(0, /*first_axis=*/2) * (count(1) + count(2));
    if (node_.is("Einsum")) return einsum();
    if (node_.is("Det")) return count(0) * std::sqrt(count(0));
    // These two do as much work as the values of their boxes ask for.
    if (node_.is_one_of({"MaxRoiPool", "RoiAlign"})) return std::numeric_limits<double>::infinity();
    const bool is_quadratic =
        node_.is_one_of({"Attention", "CausalConvWithState", "DFT", "GroupedMatMul", "LinearAttention",
                         "NonMaxSuppression", "STFT", "TfIdfVectorizer"});
    return is_quadratic ? std::pow(std::max({count(0), count(1), results_}), 2) : 0;
  }

 private:
  std::span<const Dim> shape(size_t input) const {
    if (input >= inputs_.size() || !inputs_[input] || !inputs_[input]->shape) return {};
    return *inputs_[input]->shape;
  }

  double count(size_t input, size_t first_axis = 0) const {
    return count_of(shape(input).subspan(std::min(first_axis, shape(input).size())));
  }

  double window() const {
    using Integers = std::vector<int64_t>;
    const Integers kernel = node_.attribute_or<Integers>("kernel_shape", {}).value_or(Integers());
    return count_of(Shape(kernel.begin(), kernel.end()));
  }

  /// One operation for each combination of indices.
  double einsum() const {
    Dims ranks;
    for (size_t input = 0; input < inputs_.size(); ++input) ranks.push_back(std::ssize(shape(input)));
    const auto equation = parse_equation(node_.attribute_or<std::string>("equation", "").value_or(""), ranks);
    if (!equation) return std::numeric_limits<double>::infinity();
    std::map<char, double> extents;
    for (size_t input = 0; input < inputs_.size(); ++input) {
      auto dim = shape(input).begin();
      for (const char label : equation->inputs[input])
        extents[label] = std::max(extents[label], extent_of(*dim++));
    }
    double combinations = 1;
    for (const auto& [label, extent] : extents) combinations *= extent;
    return std::max(combinations, results_);
  }

  const Node& node_;
  std::span<const Facts* const> inputs_;
  double results_;
};

}  // namespace

std::optional<Refusal> find_excessive_work(const Node& node, std::span<const Facts* const> inputs,
                                           std::span<const Facts> outputs) {
  if (WorkEstimate(node, inputs, outputs).operations() > kMostOperations)
    return decline("too-slow", "computing it may take more than {:.2g} operations", kMostOperations);
  return std::nullopt;
}

}  // namespace onnx_rewrite::fold
