// All that a pass is: a function from a node to an outcome, and a row that describes it.
#pragma once

#include <fmt/format.h>

#include <any>
#include <cstdint>
#include <memory>
#include <optional>
#include <set>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "analysis/assumed_range.h"
#include "analysis/idioms.h"
#include "analysis/shapes.h"
#include "analysis/stored_numbers.h"
#include "rewrite/growth_budget.h"
#include "rewrite/patch.h"
#include "runtime/runtime.h"

namespace onnx_rewrite {

struct NotACandidate {};
inline constexpr NotACandidate kNotACandidate;

/// Why a candidate is left alone.
struct Refusal : Reason {};

template <typename... Args>
Refusal decline(std::string_view code, fmt::format_string<Args...> detail, Args&&... args) {
  return {{std::string(code), fmt::format(detail, std::forward<Args>(args)...)}};
}

using Outcome = std::variant<NotACandidate, Refusal, Patch>;

/// What a step of a pass found out, or why the pass cannot go on.
template <typename T>
class OrRefusal {
 public:
  OrRefusal(T value) : result_(std::move(value)) {}
  OrRefusal(Refusal refusal) : result_(std::move(refusal)) {}

  explicit operator bool() const { return std::holds_alternative<T>(result_); }
  const T& operator*() const { return std::get<T>(result_); }
  const T* operator->() const { return &**this; }
  const Refusal& refusal() const { return std::get<Refusal>(result_); }

 private:
  std::variant<T, Refusal> result_;
};

struct Pass;

/// Which Q/DQ pairs leave a Clip behind.
enum class QdqClip { kNone, kAuto, kInputs, kSafe, kAll };

/// What one node may bind on a GPU, where a large tensor takes several bindings.
struct BindingLimit {
  size_t count = 0;
  uint64_t bytes = 0;  ///< Of each.
};

struct PassOptions {
  std::set<ElementType> qdq_types{ElementType::kInt16, ElementType::kUint16};
  QdqClip qdq_clip = QdqClip::kAuto;
  std::set<ElementType> weight_types{storage_types().begin(), storage_types().end()};
  uint64_t fold_limit = uint64_t{1} << 20;
  bool may_grow = true;    ///< False once the folds that add to the model have proved too many.
  RuntimeOptions runtime;  ///< For evaluating constants, and for verification.
  AssumedRanges assumed_ranges;
  bool narrow_io = false;
  std::optional<BindingLimit> bindings;
  size_t max_outputs = 6;
  size_t max_inputs = 6;
  std::vector<const Pass*> unmentioned;  ///< Neither on nor turned off, so the report may suggest them.
};

/// What a pass has beside the node. It lasts for one sweep over the model.
class Context {
 public:
  Context(const PassOptions& pass_options, ShapeAnalysis& analysis, GrowthBudget& budget)
      : options(pass_options), shapes(analysis), growth(budget) {}

  /// What the pass keeps from one node to the next, made from `arguments` on first use. A pass has one such
  /// type.
  template <typename T, typename... Arguments>
  T& memory(Arguments&&... arguments) {
    if (!memory_.has_value()) memory_ = std::make_shared<T>(std::forward<Arguments>(arguments)...);
    return *std::any_cast<std::shared_ptr<T>&>(memory_);
  }

  const PassOptions& options;
  ShapeAnalysis& shapes;
  GrowthBudget& growth;
  Idioms idioms;

 private:
  std::any memory_;
};

struct PassReport;

/// The usual pass. Neighbours in the pipeline repeat until none fires.
using NodeRewrite = Outcome(const Node&, Context&);

/// A pass that has to see, or replace, the whole model. It runs once.
using ModelRewrite = void(std::unique_ptr<Model>&, PassReport&);

/// Ends each sweep of a pass, with the edits that belong to no node.
using SweepEnd = void(Model&, PassReport&);

/// From the strongest promise to the weakest.
enum class Fidelity {
  kExact,     ///< The same arithmetic on the same values.
  kRounding,  ///< The same mathematics, rounded at different points.
  kLossy,     ///< Different mathematics.
};

constexpr std::string_view fidelity_name(Fidelity fidelity) {
  if (fidelity == Fidelity::kExact) return "exact";
  return fidelity == Fidelity::kRounding ? "rounding" : "lossy";
}

enum class EnabledBy { kDefault, kOptimize, kFlag };

using NodeTest = bool(const Node&);

/// What to tell a user who did not ask for a pass that plainly applies. A count goes before the sentence.
struct Suggestion {
  NodeTest* applies_to = nullptr;  ///< Sees every node of a default run, so it reads no weight and no shape.
  std::string_view for_one;
  std::string_view for_many;
};

struct Pass {
  std::string_view name;
  std::string_view summary;
  Fidelity fidelity = Fidelity::kExact;
  EnabledBy enabled_by = EnabledBy::kFlag;
  NodeRewrite* rewrite = nullptr;
  ModelRewrite* rewrite_model = nullptr;  ///< In place of `rewrite`.
  SweepEnd* end_sweep = nullptr;
  bool reveals_shapes = false;  ///< After it fires, a new analysis may know more than the old.
  bool enforces_limit = false;  ///< A candidate that it declines is a limit not met.
  bool states_shapes = false;   ///< Its result gets strict shape inference, as a runtime would give it.
  Suggestion suggestion;
};

inline bool is_opt_in(const Pass& pass) { return pass.enabled_by != EnabledBy::kDefault; }

}  // namespace onnx_rewrite
