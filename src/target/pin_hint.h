#pragma once

#include <string>

#include "ir/model.h"

namespace onnx_rewrite {

/// `--dim` and `--input-shape` for every dynamic input. Empty if there is none.
std::string pin_hint(const Model& model);

}  // namespace onnx_rewrite
