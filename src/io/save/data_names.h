#pragma once

#include <map>
#include <string>
#include <vector>

#include "io/loader.h"
#include "io/save/options.h"

namespace onnx_rewrite {

/// Names the output's data files, after the input's where those are named after their model:
/// `a.onnx_data` and `a.onnx_data_1` become `b.onnx_data` and `b.onnx_data_1`.
class DataNames {
 public:
  DataNames(const SourceFiles& source, const SaveOptions& options);

  /// Which of the input's shards holds that location. A tensor from anywhere else joins the last one.
  size_t input_shard(const std::string& location) const;

  /// Throws if one of the names would take away a file that is still needed.
  std::vector<std::string> choose(size_t count) const;

 private:
  std::vector<std::string> numbered(const std::string& first, size_t count) const;
  bool is_free(const std::string& name) const;

  const SourceFiles& source_;
  const SaveOptions& options_;
  std::vector<std::string> carried_;  // Empty unless all of the input's data files follow the convention.
  std::map<std::string, size_t> shard_of_location_;
};

}  // namespace onnx_rewrite
