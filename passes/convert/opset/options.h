#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace onnx_rewrite {

inline constexpr std::string_view kConvertOpset = "convert-opset";
inline constexpr int64_t kOldestOpset = 7;

struct VersionOptions {
  std::optional<int64_t> opset;
  std::optional<int64_t> ir_version;
};

}  // namespace onnx_rewrite
