#include "verify/inputs/landmarks.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <set>

#include "analysis/constants/constants.h"
#include "analysis/constants/parameters.h"
#include "ir/elements.h"
#include "ir/floats.h"

namespace onnx_rewrite {
namespace {

/// The value that holds the same numbers after this use, if there is one.
const Value* passed_on(const Use& use) {
  const Node& node = *use.node;
  if (const Function* function = node.op().function) {
    return use.index < function->body->inputs().size() ? function->body->inputs()[use.index].value : nullptr;
  }
  const bool moves_data = node.is_one_of({"Cast", "Expand", "Flatten", "Gather", "Identity", "Reshape",
                                          "Slice", "Squeeze", "Tile", "Transpose", "Unsqueeze"});
  return (moves_data && use.index == 0) || node.is("Concat") ? node.output(0) : nullptr;
}

/// Each element of a value is `(input - centre) / width`, so the same struct describes it.
using Scaling = Landmark;

/// Applies `update` to each centre and width, with the constant's number at that place.
std::optional<Scaling> combined(
    Scaling scaling, const TensorPtr& tensor,
    const std::function<void(double& centre, double& width, double number)>& update) {
  constexpr int64_t kMostElements = 1 << 16;
  const auto numbers =
      tensor && tensor->element_count() <= kMostElements ? read_numbers(*tensor) : std::nullopt;
  if (!numbers || numbers->empty()) return std::nullopt;
  if (scaling.centres.size() == 1 && numbers->size() > 1) {
    scaling = {tensor->dims, std::vector(numbers->size(), scaling.centres[0]),
               std::vector(numbers->size(), scaling.widths[0])};
  }
  for (size_t i = 0; i < scaling.centres.size(); ++i) {
    update(scaling.centres[i], scaling.widths[i], (*numbers)[i % numbers->size()]);
    if (!std::isfinite(scaling.centres[i]) || !std::isfinite(scaling.widths[i])) return std::nullopt;
  }
  return scaling;
}

constexpr std::string_view kMachineLearning = "ai.onnx.ml";

TensorPtr listed_floats(const Node& node, std::string_view attribute) {
  const auto numbers = node.attribute_or<std::vector<float>>(attribute, {}).value_or(std::vector<float>());
  return make_float_tensor({std::ssize(numbers)}, numbers);
}

/// For each feature, the span of the thresholds at which the trees of an ensemble split it.
std::optional<Landmark> span_of_splits(const Node& ensemble, const Scaling& scaling) {
  constexpr int64_t kMostFeatures = 1 << 16;
  const Dims features = ensemble.attribute_or<Dims>("nodes_featureids", {}).value_or(Dims());
  const std::vector<double> thresholds = unpack_numbers(*listed_floats(ensemble, "nodes_values"));
  if (features.empty() || features.size() != thresholds.size() || std::ranges::min(features) < 0 ||
      std::ranges::max(features) >= kMostFeatures)
    return std::nullopt;
  const size_t count = std::max<size_t>(std::ranges::max(features) + 1, scaling.centres.size());
  std::vector<double> least(count);
  std::vector<double> most(count);
  for (size_t i = 0; i < features.size(); ++i) {
    least[features[i]] = std::min(least[features[i]], thresholds[i]);
    most[features[i]] = std::max(most[features[i]], thresholds[i]);
  }
  Landmark span{{std::ssize(least)}};
  for (size_t i = 0; i < count; ++i) {
    const size_t at = i % scaling.centres.size();
    span.centres.push_back(scaling.centres[at] + (scaling.widths[at] * (least[i] + most[i]) / 2));
    span.widths.push_back(scaling.widths[at] * std::max(1.0, most[i] - least[i]));
  }
  return span;
}

std::optional<Scaling> scaling_after(const Use& use, const Scaling& before) {
  const Node& node = *use.node;
  const TensorPtr other = constant_of(stored_source(node.input(use.index == 0 ? 1 : 0)));
  if (node.op().is_built_in(kMachineLearning) && node.op().name == "Scaler") {
    const auto centered = combined(before, listed_floats(node, "offset"),
                                   [](double& centre, double& width, double x) { centre += x * width; });
    return combined(centered.value_or(before), listed_floats(node, "scale"),
                    [](double&, double& width, double x) { width /= x; });
  }
  if (node.is("Add"))
    return combined(before, other, [](double& centre, double& width, double x) { centre -= x * width; });
  if (node.is("Mul")) return combined(before, other, [](double&, double& width, double x) { width /= x; });
  if (node.is("Div") && use.index == 0)
    return combined(before, other, [](double&, double& width, double x) { width *= x; });
  if (!node.is("Sub")) return std::nullopt;
  return combined(before, other, [&](double& centre, double& width, double x) {
    centre += x * width;
    if (use.index == 1) width = -width;
  });
}

class LandmarkSearch {
 public:
  explicit LandmarkSearch(ElementType type) : type_(type) {}

  void follow(const Value& value, const Scaling& scaling, int depth) {
    constexpr int kDeepest = 6;
    if (depth > kDeepest || !seen_.insert(&value).second) return;
    for (const Use& use : final_uses(value)) {
      const Node& node = *use.node;
      if (node.is_one_of({"Shape", "Size"}) || !node.output(0)) continue;
      if (const std::optional<Scaling> next = scaling_after(use, scaling)) {
        follow(*node.output(0), *next, depth + 1);
        continue;
      }
      if (depth > 0) add(scaling, /*is_threshold=*/false);
      if (const auto span =
              node.op().is_built_in(kMachineLearning) ? span_of_splits(node, scaling) : std::nullopt)
        add(*span, /*is_threshold=*/true);
      if (!node.is_one_of(
              {"Clip", "Equal", "Greater", "GreaterOrEqual", "Less", "LessOrEqual", "Max", "Min"}))
        continue;
      for (const Value* bound : node.inputs()) add_threshold(scaling, bound);
      for (const Attribute& bound : node.attributes()) {
        if (const auto* number = bound.as<float>()) add_threshold(scaling, *number);
      }
      if (node.is_one_of({"Clip", "Max", "Min"})) follow(*node.output(0), scaling, depth + 1);
    }
  }

  std::vector<Landmark> take() { return std::move(landmarks_); }

 private:
  static void move_to_threshold(double& centre, double& width, double threshold) {
    centre += threshold * width;
    width *= std::max(1.0, std::abs(threshold) / 8);
  }

  void add_threshold(const Scaling& scaling, const Value* bound) {
    if (const auto landmark = combined(scaling, constant_of(stored_source(bound)), move_to_threshold))
      add(*landmark, /*is_threshold=*/true);
  }

  void add_threshold(Scaling scaling, double bound) {
    for (size_t i = 0; i < scaling.centres.size(); ++i)
      move_to_threshold(scaling.centres[i], scaling.widths[i], bound);
    add(scaling, /*is_threshold=*/true);
  }

  void add(Landmark landmark, bool is_threshold) {
    constexpr size_t kMostLandmarks = 4;
    constexpr double kFarthest = 1e15;  // Beyond it, a bound stands for none.
    constexpr double kSimilar = 8;
    for (double& width : landmark.widths) width = std::abs(width);
    const double farthest = std::ranges::max(landmark.centres, {}, [](double x) { return std::abs(x); });
    const auto [narrowest, widest] = std::ranges::minmax(landmark.widths);
    const bool is_usual = std::abs(farthest) <= 1 && narrowest >= 1 / kSimilar && widest <= kSimilar;
    // Random values never meet a threshold exactly. Integers that are only shifted are indices or sizes.
    const bool is_wanted = is_threshold || (!is_integer(type_) && !is_usual);
    if (is_wanted && std::abs(farthest) < kFarthest && landmarks_.size() < kMostLandmarks &&
        std::ranges::count(landmarks_, landmark) == 0)
      landmarks_.push_back(std::move(landmark));
  }

  ElementType type_;
  std::set<const Value*> seen_;
  std::vector<Landmark> landmarks_;
};

}  // namespace

std::vector<Use> final_uses(const Value& input) {
  std::vector<Use> uses;
  std::vector<const Value*> pending{&input};
  std::set<const Value*> seen{&input};
  while (!pending.empty()) {
    const Value* value = pending.back();
    pending.pop_back();
    for (const Use& use : value->uses()) {
      if (!use.node) continue;
      const Value* next = passed_on(use);
      if (!next) uses.push_back(use);
      if (next && seen.insert(next).second) pending.push_back(next);
    }
  }
  return uses;
}

std::vector<Landmark> find_landmarks(const Value& input, ElementType type) {
  LandmarkSearch search(type);
  if (is_integer(type) || float_range(type)) search.follow(input, {.centres = {0}, .widths = {1}}, 0);
  return search.take();
}

}  // namespace onnx_rewrite
