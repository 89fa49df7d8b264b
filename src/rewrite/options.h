#pragma once

#include <any>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <typeindex>
#include <vector>

#include "analysis/ranges/assumed_range.h"
#include "rewrite/outcome.h"
#include "runtime/runtime.h"
#include "target/profile.h"

namespace onnx_rewrite {

struct Pass;

/// The values of the passes' options. A pass keeps its own in a struct that only it knows: see `get`. The
/// fields are those that several passes or layers read.
struct PassOptions {
  /// With its defaults if no option has set it.
  template <typename T>
  const T& get() const {
    static const T defaults{};
    const auto slot = slots.find(typeid(T));
    return slot == slots.end() ? defaults : std::any_cast<const T&>(slot->second);
  }

  template <typename T>
  T& edit() {
    return std::any_cast<T&>(slots.try_emplace(typeid(T), T{}).first->second);
  }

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
  std::map<std::type_index, std::any> slots;  ///< Behind `get` and `edit`.
};

}  // namespace onnx_rewrite
