#pragma once

#include <fmt/format.h>

#include <string>
#include <string_view>
#include <utility>

#include "onnx_rewrite/error.h"

namespace onnx_rewrite {

template <typename... Args>
[[noreturn]] void fail(ErrorKind kind, fmt::format_string<Args...> message, Args&&... args) {
  throw Error(kind, fmt::format(message, std::forward<Args>(args)...));
}

/// A library's message, to go into one of ours.
inline std::string one_line(std::string_view message) {
  std::string line;
  for (const char character : message) {
    const bool is_space = character == ' ' || character == '\n';
    if (!is_space || (!line.empty() && line.back() != ' ')) line += is_space ? ' ' : character;
  }
  return line.substr(0, line.find_last_not_of(". ") + 1);
}

/// For a model that breaks the specification. Only its producer can mend it.
template <typename... Args>
[[noreturn]] void fail_invalid(fmt::format_string<Args...> cause, Args&&... args) {
  fail(ErrorKind::kInvalidInput, "the model is invalid: {}. Export it again, or mend the step that wrote it",
       fmt::format(cause, std::forward<Args>(args)...));
}

}  // namespace onnx_rewrite
