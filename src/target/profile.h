// What is known about a back end. docs/targets.md describes the file that it is read from.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "ir/element_type.h"

namespace onnx_rewrite {

/// What becomes of a node that breaks a rule, from the mildest to the worst.
enum class Severity { kWarning, kFallsBack, kFails };

std::string_view severity_name(Severity severity);

constexpr std::string_view evidence_name(bool was_run) { return was_run ? "ran" : "read"; }

struct Source {
  std::string what;
  std::string version;
  bool was_run = false;
};

/// How a fact is known, and what it means for a node that goes against it.
struct Basis {
  Severity severity = Severity::kFallsBack;
  std::optional<Source> source;
  std::string note;
};

template <typename T>
struct Fact {
  T value;
  Basis basis;
};

/// Empty where the profile sets no limit.
template <typename T>
using Limit = std::optional<Fact<T>>;

using TypeSet = std::set<ElementType>;

/// Types for which the model does not even load, since the fallback has no kernel either.
struct Unloadable {
  TypeSet types;
  int64_t min_opset = 0;
  Basis basis;
};

/// A node's data is its first input, or a Where's second.
struct OperatorFacts {
  Limit<bool> supported;
  Limit<TypeSet> types;  ///< Of its data, in place of `Limits::types`.
  Limit<TypeSet> output_types;
  std::map<int64_t, Fact<TypeSet>> input_types;
  Limit<int64_t> min_opset;
  Limit<int64_t> max_opset;
  Limit<int64_t> min_rank;  ///< Of its data.
  Limit<int64_t> max_rank;
  Limit<int64_t> max_inputs;
  Limit<int64_t> max_outputs;
  Limit<std::vector<int64_t>> constant_inputs;
  std::map<std::string, Fact<std::vector<std::string>>> attributes;  ///< The values that each may be set to.
  Limit<std::vector<std::string>> needs_one_of;                      ///< Attributes.
  Limit<bool> empty_parts;  ///< Some of its outputs may be empty while others are not.
  Limit<TypeSet> binds;     ///< The types of data for which one shader binds all its operands.
  std::map<std::string, Basis, std::less<>> rejected_forms;  ///< By name. See forms.h.
  std::vector<Unloadable> unloadable;
};

struct Limits {
  Limit<int64_t> max_opset;
  Limit<int64_t> max_ir_version;
  Limit<int64_t> max_bindings;
  Limit<int64_t> max_binding_bytes;
  Limit<int64_t> max_tensor_bytes;
  Limit<int64_t> max_rank;
  Limit<int64_t> max_dimension;
  Limit<int64_t> max_batch;  ///< Of all dimensions before the last three, which `max_dimension` then spares.
  Limit<TypeSet> types;
  Limit<bool> other_operators;
  Limit<bool> custom_operators;
  Limit<bool> dynamic_inputs;
  Limit<bool> dynamic_shapes;
  Limit<bool> empty_tensors;
  Limit<bool> int64_as_int32;
  Limit<bool> ordered_uploads;      ///< A copy from the fallback waits for the work before it.
  Limit<bool> quantized_constants;  ///< A DequantizeLinear of constants counts as a constant.
};

/// A pass's switch or option. Only the settings resolver knows their names, so it keeps its place for errors.
template <typename T>
struct Setting {
  std::string name;
  T value;
  std::string place;   ///< Such as `mine.toml, line 7`.
  std::string folder;  ///< Of the profile that gives it, where a relative path starts.
};

struct Profile {
  std::string name;
  std::string summary;
  bool has_fallback = true;
  std::string fallback = "the CPU";
  bool was_run = false;
  std::map<std::string, Source, std::less<>> sources;
  std::vector<Setting<bool>> passes;  ///< A later one overrides an earlier.
  std::vector<Setting<std::vector<std::string>>> options;
  Limits limits;
  std::map<std::string, OperatorFacts, std::less<>> operators;  ///< By qualified name.

  /// Without a fallback, what would fall back fails.
  Severity severity_of(const Basis& basis) const {
    return basis.severity == Severity::kFallsBack && !has_fallback ? Severity::kFails : basis.severity;
  }
};

inline bool is_set_to(const Limit<bool>& limit, bool value) { return limit && limit->value == value; }

/// What one node may bind on a GPU, where a large tensor takes several bindings.
struct BindingLimit {
  size_t count = 0;
  uint64_t bytes = 0;  ///< Of each.
};

/// Null if the profile has nothing on it.
const OperatorFacts* facts_on(const Profile& profile, std::string_view op);

bool supports(const Profile& profile, std::string_view op);

/// With data of that type.
bool supports(const Profile& profile, std::string_view op, ElementType type);

std::optional<BindingLimit> binding_limit(const Profile& profile);

}  // namespace onnx_rewrite
