#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "runtime/child_process.h"
#include "runtime/session.h"

namespace onnx_rewrite {

/// A session in a child process. Each run is a fork of that, so a crash or a timeout costs no second load,
/// and random operators start from their seeds every time.
///
/// Both functions throw `RuntimeFailure`, for a crash too, and `RuntimeTimeout`.
class IsolatedSession {
 public:
  struct Waiting {
    double load_seconds = 600;
    std::function<void()> tick;  ///< Called ten times a second.
  };

  IsolatedSession(const Runtime& runtime, const std::filesystem::path& model, Optimizer optimizer,
                  const std::vector<std::string>& outputs, Waiting waiting);

  std::vector<RunValue> run(const Feeds& feeds, double seconds);

 private:
  std::unique_ptr<ChildProcess> child_;
  std::function<void()> tick_;
};

}  // namespace onnx_rewrite
