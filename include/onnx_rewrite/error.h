#pragma once

#include <stdexcept>
#include <string>

namespace onnx_rewrite {

/// Whose fault a failure is, which decides the exit status.
enum class ErrorKind {
  kUsage,            ///< The request is malformed, or contradicts the model.
  kUnreadableInput,  ///< The input is no ONNX model, is incomplete, or cannot take what was asked.
  kInvalidInput,     ///< The input is an ONNX model that breaks the specification.
  kBadResult,        ///< The rewritten model failed a check that the input passes.
  kEnvironment,      ///< No space, no permission, a library missing.
};

/// Every expected failure. The message names the cause and the way out.
class Error : public std::runtime_error {
 public:
  Error(ErrorKind kind, const std::string& message) : std::runtime_error(message), kind_(kind) {}

  ErrorKind kind() const { return kind_; }

 private:
  ErrorKind kind_;
};

}  // namespace onnx_rewrite
