// Models from text, and their results in ONNX Runtime.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "io/loader.h"

namespace onnx_rewrite::tests {

/// A graph in ONNX's text syntax, and any functions of the domain `local` after it.
LoadedModel model_from_text(std::string_view graph, int opset = 17);

/// `o0, o1, o2`, or with `reversed`, `o2, o1, o0`.
std::string numbered(std::string_view stem, int count, bool reversed = false);

/// The main graph's operators in order, such as `Relu Split Concat`.
std::string operators_of(const Model& model);

/// The file that the tool would write, which has passed the full ONNX check.
std::string serialized(const LoadedModel& loaded);

struct Output {
  std::vector<int64_t> shape;
  std::vector<uint32_t> bits;

  bool operator==(const Output&) const = default;
};

/// Runs a model whose inputs and outputs are all float, on seeded random inputs, with the runtime's
/// optimizer and weight packing off. Every dynamic input dimension is `dynamic_size`.
std::vector<Output> run(const std::string& model, int64_t dynamic_size);

}  // namespace onnx_rewrite::tests
