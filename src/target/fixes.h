// The flags that answer an objection. Each function gives nothing where no flag helps, or its pass has run.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "ir/model.h"
#include "target/profile.h"

namespace onnx_rewrite {

class Fixes {
 public:
  Fixes(const Model& model, const Profile& profile, ShapeAnalysis& shapes,
        std::span<const Pass* const> passes_run);

  /// `--dim` and `--input-shape` for every dynamic input.
  const std::string& pins() const { return pins_; }

  std::string for_operator(const Node& node) const;
  std::string for_type(const Node& node, ElementType type, const TypeSet& allowed) const;

  std::string for_missing_attributes(const Node& node, std::span<const std::string> one_of) const;

  /// For a value that follows from shapes, and has to be constant.
  std::string for_computed(const Value& value) const;

  /// For a node that the runtime cannot fold.
  std::string for_constant() const { return unless_run("fold-constants", "-O"); }

  static std::string for_outputs(const Node& node, int64_t most);
  static std::string for_inputs(const Node& node, int64_t most);

 private:
  std::string unless_run(std::string_view pass, std::string flags) const;
  std::string for_quantization(const Node& node) const;

  const Profile& profile_;
  ShapeAnalysis& shapes_;
  std::span<const Pass* const> passes_run_;
  std::string pins_;
};

}  // namespace onnx_rewrite
