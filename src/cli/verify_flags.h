// The options that `--verify` and `verify` share.
#pragma once

#include <string>

#include "cli/parser.h"
#include "runtime/runtime.h"
#include "verify/options.h"

namespace onnx_rewrite::cli {

class VerifyFlags {
 public:
  void declare_options(Parser& parser);

  const VerifyOptions& options() const { return options_; }
  const RuntimeOptions& runtime() const { return runtime_; }

  /// One of the given options that mean nothing without a verification. Empty if there is none.
  const std::string& given_option() const { return given_option_; }

 private:
  VerifyOptions options_;
  RuntimeOptions runtime_;
  std::string given_option_;
};

}  // namespace onnx_rewrite::cli
