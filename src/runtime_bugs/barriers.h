#pragma once

#include <optional>
#include <string_view>

#include "rewrite/apply/obstacles.h"
#include "rewrite/builder.h"
#include "rewrite/lowering/target_guard.h"

namespace onnx_rewrite::runtime_bugs {

/// Nodes that keep the optimizer from joining two others.
class Barriers {
 public:
  Barriers(Model& model, const Profile* target) : drafts_(model), shapes_(model), target_(target) {}

  /// Puts `op` before one of the node's inputs. Nothing if the graph or the target cannot take it.
  std::optional<Patch> before(const Node& node, std::string_view op, size_t input = 0) {
    Builder builder(node);
    NewNode copy = builder.clone_and_replace(node);
    copy.inputs[input] = builder.call(op, {node.input(input)});
    builder.add(std::move(copy));
    return if_allowed(builder.finish(""));
  }

  std::optional<Patch> if_allowed(Patch patch) {
    if (target_ && !guard_) guard_.emplace(drafts_, *target_, shapes_);
    if (find_obstacle(patch) || (guard_ && guard_->find_harm(patch))) return std::nullopt;
    return patch;
  }

 private:
  DraftSpace drafts_;
  ShapeAnalysis shapes_;
  const Profile* target_;
  std::optional<TargetGuard> guard_;
};

}  // namespace onnx_rewrite::runtime_bugs
