#pragma once

#include "onnx_rewrite/error.h"

namespace onnx_rewrite::cli {

enum class ExitStatus {
  kDone = 0,
  kNotMet = 1,
  kUsage = 2,
  kBadInput = 3,
  kBadResult = 4,
  kEnvironment = 5,
};

constexpr ExitStatus status_of(ErrorKind kind) {
  switch (kind) {
    case ErrorKind::kUsage: return ExitStatus::kUsage;
    case ErrorKind::kUnreadableInput:
    case ErrorKind::kInvalidInput: return ExitStatus::kBadInput;
    case ErrorKind::kEnvironment: return ExitStatus::kEnvironment;
    case ErrorKind::kBadResult: break;
  }
  return ExitStatus::kBadResult;
}

}  // namespace onnx_rewrite::cli
