// The applier's way to make one value's readers read another.
#pragma once

#include "ir/model.h"

namespace onnx_rewrite {

/// Whether some reader cannot be pointed at another value: a graph output, or anything else that knows the
/// value by name.
bool has_fixed_reader(const Value& value);

/// Points every other reader of `from`, at any depth, at `to`.
void move_readers(Model& model, const Value& from, const Value& to);

/// Whether the node that produces `value` could produce `replacement` instead.
bool can_hand_over(const Value& value, const Value& replacement);

/// Gives `replacement`, which has no producer, the producer and the readers of `value`, and removes that.
void hand_over(Model& model, const Value& value, const Value& replacement);

}  // namespace onnx_rewrite
