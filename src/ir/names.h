#pragma once

#include <memory>
#include <string_view>

#include "ir/model.h"

namespace onnx_rewrite {

/// Hands out names that nothing in any scope of a model has: the hint itself, or the hint with `_2`,
/// `_3` and so on. It reads the model once, so every later name has to come from here.
class NameAllocator {
 public:
  explicit NameAllocator(Model& model);
  ~NameAllocator();

  std::string_view value_name(std::string_view hint);
  std::string_view node_name(std::string_view hint);

 private:
  class Pool;

  std::unique_ptr<Pool> values_;
  std::unique_ptr<Pool> nodes_;
};

/// Renames each value of a nested graph that has the name of a value around it. ONNX allows some of
/// those, but only while nodes keep their order and values their kind, which rewrites do not promise.
void rename_shadowing_values(Model& model, NameAllocator& names);

}  // namespace onnx_rewrite
