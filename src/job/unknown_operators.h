// What a model has that ONNX, or the passes, do not know. All of it passes through.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "io/flaws.h"
#include "ir/model.h"

namespace onnx_rewrite {

/// The default domain's operators in a model. Judging them needs ONNX's schemas, which take a while to
/// register, so this outlives the model.
class OperatorCensus {
 public:
  explicit OperatorCensus(const Model& model);

  /// One for each operator that neither ONNX nor ONNX Runtime has, such as a TensorRT plugin.
  std::vector<Flaw> flaws() const;

 private:
  struct Entry {
    std::string name;
    std::string first_node;
    int64_t count = 0;
  };

  std::vector<Entry> entries_;
};

/// A sentence for the IR version, and for each opset, that is newer than our ONNX.
std::vector<std::string> notes_on_newer_versions(const Model& model);

/// Names the operators whose versions are newer than the passes, if there are any.
std::optional<std::string> note_on_newer_operators(const Model& model);

}  // namespace onnx_rewrite
