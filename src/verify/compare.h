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
  ElementType arithmetic = ElementType::kDouble;  ///< The narrowest floating type that the model computes in.
  std::optional<double> atol;
  std::optional<double> rtol;

  bool is_custom() const { return atol || rtol; }
  std::string_view name() const { return is_custom() ? "custom" : fidelity_name(fidelity); }
};

Difference compare(const RunValue& expected, const RunValue& actual, const Bound& bound);

bool is_identical(const RunValue& a, const RunValue& b);

}  // namespace onnx_rewrite
