#pragma once

#include <string>
#include <string_view>

#include "rewrite/sketch.h"

namespace onnx_rewrite {

/// Text as it may stand in an element or a quoted attribute, of HTML or of SVG.
std::string markup_text(std::string_view text);

/// An inline picture that flows downwards. The page's style sheet gives it its colours.
std::string to_svg(const Sketch& sketch);

}  // namespace onnx_rewrite
