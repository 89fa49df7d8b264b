// Which conversions between element types lose nothing.
#pragma once

#include "ir/element_type.h"

namespace onnx_rewrite {

/// Float8 types saturate even in a Cast to themselves, and few operators take the packed ones.
bool is_plain_number(ElementType type);

/// For plain numbers.
bool holds_all_of(ElementType wide, ElementType narrow);

}  // namespace onnx_rewrite
