#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>

#include "analysis/shapes/shapes.h"
#include "ir/declaration.h"

namespace onnx_rewrite {

/// Writes dimensions in the model's own symbols.
///
/// Two inputs may use one name for different sizes, and ONNX Runtime shares buffers between values whose
/// stated shapes look alike. So a name stands for the first dimension that has it, for the others of the
/// same input, and for those that the graph itself treats as the same size. The rest are written as unknown.
/// If there are any, so is the bare name, which the runtime's own inference gives to their values too.
class SymbolNames {
 public:
  /// `shapes` has to have seen the whole model.
  SymbolNames(const Model& model, ShapeAnalysis& shapes);

  StatedDim state(const Dim& dim) const;
  StatedType state(const Facts& facts) const;

  bool is_input_symbol(const std::string& name) const { return first_of_name_.contains(name); }

 private:
  void link_namesakes(std::span<const Dim> dims);
  uint64_t group_of(uint64_t symbol) const;
  Dim by_name(const Dim& dim, bool linked_only) const;

  std::map<std::string, Dim> first_of_name_;
  std::set<std::string> ambiguous_;
  std::map<uint64_t, uint64_t> linked_to_;  // From a symbol to an earlier one.
};

/// Whether several inputs of the model have a dimension of that name.
bool is_shared_by_inputs(const Model& model, const std::string& name);

}  // namespace onnx_rewrite
