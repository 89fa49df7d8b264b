#pragma once

#include "cli/parser.h"
#include "interface/pins.h"

namespace onnx_rewrite::cli {

/// `--input-shape` and `--dim`, which fill `pins`.
void declare_pin_options(Parser& parser, Pins& pins);

}  // namespace onnx_rewrite::cli
