// All that a pass is: a function from a node to an outcome, and a row that describes it.
#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <set>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "analysis/shapes.h"
#include "analysis/stored_numbers.h"
#include "rewrite/patch.h"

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

/// Which Q/DQ pairs leave a Clip behind. Each mode covers those before it.
enum class QdqClip { kNone, kAuto, kInputs, kAll };

struct PassOptions {
  std::set<ElementType> qdq_types{ElementType::kInt16, ElementType::kUint16};
  QdqClip qdq_clip = QdqClip::kAuto;
  std::set<ElementType> weight_types{storage_types().begin(), storage_types().end()};
  size_t max_outputs = 6;
  size_t max_inputs = 6;
  std::vector<const Pass*> unmentioned;  ///< Neither on nor turned off, so the report may suggest them.
};

struct Context {
  const PassOptions& options;
  ShapeAnalysis& shapes;
};

struct PassReport;

/// The usual pass. Neighbours in the pipeline repeat until none fires.
using NodeRewrite = Outcome(const Node&, Context&);

/// A pass that has to see, or replace, the whole model. It runs once.
using ModelRewrite = void(std::unique_ptr<Model>&, PassReport&);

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
  bool enforces_limit = false;            ///< A candidate that it declines is a limit not met.
  bool states_shapes = false;  ///< Its result gets strict shape inference, as a runtime would give it.
  Suggestion suggestion;
};

}  // namespace onnx_rewrite
