#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "analysis/quantization/stored_numbers.h"
#include "analysis/ranges/assumed_range.h"
#include "rewrite/outcome.h"
#include "runtime/runtime.h"
#include "target/profile.h"

namespace onnx_rewrite {

struct Pass;

/// Which Q/DQ pairs leave a Clip behind.
enum class QdqClip { kNone, kAuto, kInputs, kSafe, kAll };

struct PassOptions {
  std::set<ElementType> qdq_types{ElementType::kInt16, ElementType::kUint16};
  QdqClip qdq_clip = QdqClip::kAuto;
  std::set<ElementType> weight_types{storage_types().begin(), storage_types().end()};
  uint64_t fold_limit = uint64_t{1} << 20;
  AssumedRanges assumed_ranges;
  bool narrow_io = false;
  std::optional<BindingLimit> bindings;
  size_t max_outputs = 6;
  size_t max_inputs = 6;

  const Profile* target = nullptr;  ///< No patch may leave it more nodes to reject.
  RuntimeOptions runtime;           ///< For evaluating constants, and for verification.
  std::set<std::string, std::less<>> skipped_rules;
  std::vector<const Pass*> turned_off;   ///< Lowering does not borrow their rules.
  std::vector<const Pass*> unmentioned;  ///< Neither on nor turned off, so the report may suggest them.
  bool may_grow = true;                  ///< False once the folds that add to the model have proved too many.
  /// Has the last word on each patch, in the order in which they are made.
  std::function<std::optional<Refusal>(const Patch&)> veto;
};

}  // namespace onnx_rewrite
