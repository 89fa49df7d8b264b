#pragma once

#include <future>
#include <utility>

#include "io/file/temporary.h"

namespace onnx_rewrite {

/// Runs `work` on a thread that takes no signals, so that blocking them on the caller's thread is enough.
template <typename Work>
auto in_background(Work work) {
  const SignalBlock inherited;
  return std::async(std::move(work));
}

}  // namespace onnx_rewrite
