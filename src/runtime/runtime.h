// ONNX Runtime, loaded on demand, so that a run that needs none does not pay for it.
#pragma once

#include <filesystem>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

namespace onnx_rewrite {

class OrtLibrary;

struct RuntimeOptions {
  std::filesystem::path library;  ///< Empty for the one that is installed with the tool.
  std::vector<std::filesystem::path> custom_ops;
};

/// The runtime rejected a model or its inputs. Only the caller knows whose fault that is.
class RuntimeFailure : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A run took longer than it was given.
class RuntimeTimeout : public RuntimeFailure {
 public:
  using RuntimeFailure::RuntimeFailure;
};

/// Whether a process gets that signal from its own faults.
bool is_crash_signal(int number);

/// For a signal handler: whether the runtime is loading or running a model, or doing any other work.
bool is_runtime_at_work();

/// Cheap to copy. It never prints.
class Runtime {
 public:
  /// Throws an environment error if a library is missing or is not what it should be.
  explicit Runtime(const RuntimeOptions& options = {});

  const std::string& version() const;

 private:
  friend class Session;

  std::shared_ptr<const OrtLibrary> library_;
};

}  // namespace onnx_rewrite
