#pragma once

#include <filesystem>
#include <set>
#include <string>
#include <vector>

namespace onnx_rewrite {

struct Float16Options {
  bool converts_interface = false;
  std::set<std::string, std::less<>> kept;  ///< Names of nodes, scopes, values and operators.
  std::vector<std::filesystem::path> test_data;
};

}  // namespace onnx_rewrite
