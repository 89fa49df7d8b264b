#pragma once

#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/run_value.h"
#include "runtime/runtime.h"

struct OrtSession;

namespace onnx_rewrite {

enum class Optimizer {
  kOff,
  kWithoutFolding,
  kOn,
  kWithPrepacking,  ///< A default session, as users run it.
};

/// A model on the CPU provider, on one thread, and by default without the optimizer and prepacking.
/// Every function throws `RuntimeFailure` if the runtime objects.
class Session {
 public:
  static Session from_file(const Runtime& runtime, const std::filesystem::path& path,
                           Optimizer optimizer = Optimizer::kOff);

  /// `model` is a serialized ModelProto without data files.
  static Session from_memory(const Runtime& runtime, std::string_view model);

  std::vector<RunValue> run(const Feeds& feeds, std::span<const std::string> output_names) const;

 private:
  Session(std::shared_ptr<const OrtLibrary> library, std::shared_ptr<OrtSession> session)
      : library_(std::move(library)), session_(std::move(session)) {}

  std::shared_ptr<const OrtLibrary> library_;
  std::shared_ptr<OrtSession> session_;
};

}  // namespace onnx_rewrite
