// The one place that says what a back end does with a node, whether that is in the model or only proposed.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "target/findings.h"
#include "target/forms.h"
#include "target/workload.h"

namespace onnx_rewrite {

/// How many nodes a back end does not take.
struct Rejections {
  size_t failing = 0;
  size_t total = 0;  ///< Those that fail or fall back.
  size_t casts = 0;  ///< Among those. A Cast at the border is the least that has to stay on the fallback.

  bool exceed(const Rejections& other) const { return failing > other.failing || total > other.total; }
  bool are_fewer_than(const Rejections& other) const {
    return !exceed(other) && (other.exceed(*this) || casts > other.casts);
  }
};

class Judge {
 public:
  Judge(const Model& model, const Profile& profile, ShapeAnalysis& shapes);

  const Profile& profile() const { return profile_; }
  const Workload& workload() const { return workload_; }

  /// A node that falls back gets the first reason for that, and none that only matters on the back end.
  std::vector<Objection> objections_to(const Node& node) const;

  /// The worst of them, unless the node runs.
  std::optional<Objection> rejection_of(const Node& node) const;

  Rejections count_rejections(std::span<const Node* const> nodes) const;

  /// Introduces nodes, in order, that take the place of others which were no more than `kind`.
  void add(std::span<const Node* const> nodes, Workload::Kind kind) { workload_.add(nodes, kind); }

 private:
  const Profile& profile_;
  ShapeAnalysis& shapes_;
  Workload workload_;
  mutable FormContext forms_{shapes_, workload_};  // It only remembers.
  bool has_dynamic_inputs_;
};

}  // namespace onnx_rewrite
