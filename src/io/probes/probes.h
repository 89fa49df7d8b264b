// Copies of a model that tell more than its outputs, or that take more than its inputs.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "io/encoded_model.h"
#include "ir/model.h"

namespace onnx_rewrite {

/// What to add to a model. Each probe is an output after the model's own.
struct ProbePlan {
  /// A value of the main graph that its readers take from an input of that name, in place of its producer.
  struct Replaced {
    const Value* value;
    StatedType type;
  };

  /// Multiplies a floating value by random factors near 1.
  struct Jitter {
    ElementType type;
    double amplitude;
  };

  std::vector<const Value*> contents;  ///< Values of the main graph, as their producers compute them.
  std::vector<const Value*> shapes;    ///< Likewise.
  std::vector<Replaced> replaced;

  /// Chooses among the float values of the main graph, and of every If, Loop and Scan in it.
  std::function<bool(const Value&)> has_peak;
  bool marks_branches = false;

  std::function<std::optional<Jitter>(const Node& reader, const Value& operand)> operand_jitter;
  std::function<std::optional<Jitter>(const Value& result)> result_jitter;
  int jitter_sample = 0;  ///< An odd one has the reciprocals of the factors of the one before.
};

struct ProbedModel {
  /// A float: the largest finite magnitude of `value` in the run, or else a positive number if `branch` ran.
  struct Gauge {
    const Value* value = nullptr;
    const Graph* branch = nullptr;
  };

  EncodedModel model;
  std::vector<std::string> outputs;  ///< Of the contents, the shapes and the gauges, in that order.
  std::vector<Gauge> gauges;
};

ProbedModel with_probes(const Model& model, const ProbePlan& plan);

}  // namespace onnx_rewrite
