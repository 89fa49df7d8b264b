#pragma once

#include <optional>
#include <string_view>

#include "rewrite/pass.h"
#include "runtime/run_value.h"
#include "verify/verification.h"

namespace onnx_rewrite {

/// How far a result may be from the original's. See docs/verify.md.
struct Bound {
  Fidelity fidelity = Fidelity::kExact;
  ElementType arithmetic = ElementType::kDouble;  ///< The narrowest floating type on the way to the value.
  std::optional<double> atol;
  std::optional<double> rtol;
  double least_cosine = 0.99;  ///< Under the lossy bound.

  bool is_custom() const { return atol || rtol; }
  std::string_view name() const { return is_custom() ? "custom" : fidelity_name(fidelity); }
};

Difference compare(const RunValue& expected, const RunValue& actual, const Bound& bound);

/// Whether the errors that break the bound are no more, and no larger, than a few times those of `disturbed`,
/// which is the original's own value after other roundings.
bool is_within_sensitivity(const RunValue& expected, const RunValue& actual, const RunValue& disturbed,
                           const Bound& bound);

/// Whether it is no further from zero than the rounding of larger numbers would leave it.
bool is_rounding_noise(const RunValue& value);

/// The distance from 1 to the next number of a floating type.
double epsilon_of(ElementType type);

bool is_identical(const RunValue& a, const RunValue& b);

/// Whether it has a number that float16 cannot hold, or one so low that it stands for minus infinity.
bool holds_mask(const Tensor& tensor);

}  // namespace onnx_rewrite
