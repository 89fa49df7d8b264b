#pragma once

#include <nlohmann/json_fwd.hpp>

namespace onnx_rewrite {

using Json = nlohmann::ordered_json;

}  // namespace onnx_rewrite
