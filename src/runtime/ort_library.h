// ONNX Runtime's C API. Only src/runtime includes this.
#pragma once

#include <onnxruntime_c_api.h>

#include <atomic>
#include <memory>
#include <string>

#include "runtime/runtime.h"

namespace onnx_rewrite {

template <typename T>
using OrtOwned = std::unique_ptr<T, void (*)(T*)>;

class OrtLibrary {
 public:
  static inline std::atomic<int> calls_under_way = 0;

  explicit OrtLibrary(const RuntimeOptions& options);

  const std::string& version() const { return version_; }
  const OrtApi& api() const { return *api_; }
  const OrtEnv* environment() const { return environment_.get(); }
  const OrtSessionOptions* session_options() const { return session_options_.get(); }
  OrtAllocator* allocator() const { return get<OrtAllocator*>(&OrtApi::GetAllocatorWithDefaultOptions); }

  /// Calls a function of the API, and throws `RuntimeFailure` if it fails.
  template <typename Function, typename... Args>
  void call(Function OrtApi::* function, Args... args) const {
    ++calls_under_way;
    OrtStatus* status = (api_->*function)(args...);
    --calls_under_way;
    check(status);
  }

  /// For a function that answers through its last parameter.
  template <typename T, typename Function, typename... Args>
  T get(Function OrtApi::* function, Args... args) const {
    T result{};
    call(function, args..., &result);
    return result;
  }

  /// For a function that answers with a new object.
  template <typename T, typename Function, typename... Args>
  OrtOwned<T> make(void (*release)(T*), Function OrtApi::* function, Args... args) const {
    return {get<T*>(function, args...), release};
  }

 private:
  void check(OrtStatus* status) const;
  void set_session_options();
  void register_custom_ops(const std::filesystem::path& path);

  std::string version_;
  const OrtApi* api_ = nullptr;
  OrtOwned<OrtEnv> environment_{nullptr, nullptr};
  OrtOwned<OrtSessionOptions> session_options_{nullptr, nullptr};
};

}  // namespace onnx_rewrite
