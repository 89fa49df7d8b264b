// Activations and norms that exporters write as several nodes. Runtimes and NPU compilers match these node
// for node, and run one kernel. So a rule may replace a whole idiom, but never a part of one.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <optional>
#include <string_view>

#include "ir/model.h"

namespace onnx_rewrite {

/// It reads the model on first use, and holds for one sweep.
class Idioms {
 public:
  using Members = absl::flat_hash_map<const Node*, std::string_view>;

  /// The name of the idiom that the node is a part of, such as "GELU". Empty if there is none.
  std::string_view containing(const Node& node);

 private:
  std::optional<Members> members_;
};

}  // namespace onnx_rewrite
