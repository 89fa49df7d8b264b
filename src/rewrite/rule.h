// A rule is a named function from a node to an outcome.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <typeindex>
#include <utility>
#include <vector>

#include "analysis/idioms.h"
#include "analysis/shapes/shapes.h"
#include "rewrite/fidelity.h"
#include "rewrite/growth_budget.h"
#include "rewrite/options.h"
#include "rewrite/outcome.h"

namespace onnx_rewrite {

class Judge;

/// What a rule has beside the node. It lasts for one sweep of one pass over the model.
class Context {
 public:
  Context(const PassOptions& pass_options, ShapeAnalysis& analysis, GrowthBudget& budget)
      : options(pass_options), shapes(analysis), growth(budget) {}

  /// What rules keep from one node to the next. There is one of each type, made from `arguments` on first
  /// use.
  template <typename T, typename... Arguments>
  T& memory(Arguments&&... arguments) {
    std::shared_ptr<void>& held = memory_[typeid(T)];
    if (!held) held = std::make_shared<T>(std::forward<Arguments>(arguments)...);
    return *static_cast<T*>(held.get());
  }

  const PassOptions& options;
  ShapeAnalysis& shapes;
  GrowthBudget& growth;
  Idioms idioms;
  const Judge* judge = nullptr;  ///< Set while lowering, when the node is one that it rejects.

 private:
  std::map<std::type_index, std::shared_ptr<void>> memory_;
};

using NodeRewrite = Outcome(const Node&, Context&);

struct Rule {
  enum class Kind {
    kOptimize,  ///< It runs with its pass.
    kLower,     ///< It also runs on any node that the target rejects.
  };

  std::string name;
  std::string summary;
  std::function<NodeRewrite> rewrite;  ///< Empty for an edit that belongs to no node.
  /// The operators of the nodes that it is shown, such as `Relu` or `com.microsoft.Gelu`, in the versions
  /// that the rules know. If there are none, it is shown every node.
  std::vector<std::string> operators;
  Fidelity fidelity = Fidelity::kExact;
  Kind kind = Kind::kOptimize;
  int64_t first_opset = 0;
  bool takes_region = false;         ///< It replaces the nodes around one too, so it is not shown a draft.
  bool sees_newer_versions = false;  ///< Of its operators too, so that it can report a limit as not met.
};

}  // namespace onnx_rewrite
