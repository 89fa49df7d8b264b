#pragma once

#include <fmt/format.h>

#include <utility>

#include "onnx_rewrite/error.h"

namespace onnx_rewrite {

template <typename... Args>
[[noreturn]] void fail(ErrorKind kind, fmt::format_string<Args...> message, Args&&... args) {
  throw Error(kind, fmt::format(message, std::forward<Args>(args)...));
}

/// For a model that breaks the specification. Only its producer can mend it.
template <typename... Args>
[[noreturn]] void fail_invalid(fmt::format_string<Args...> cause, Args&&... args) {
  fail(ErrorKind::kInvalidInput, "the model is invalid: {}. Export it again, or mend the step that wrote it",
       fmt::format(cause, std::forward<Args>(args)...));
}

}  // namespace onnx_rewrite
