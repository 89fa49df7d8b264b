#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "io/loader.h"
#include "io/save/neighbours.h"
#include "io/save/options.h"

namespace onnx_rewrite {

/// Names the output's data files, after the input's where those are named after their model:
/// `a.onnx_data` and `a.onnx_data_1` become `b.onnx_data` and `b.onnx_data_1`.
class DataNames {
 public:
  DataNames(const SourceFiles& source, const SaveOptions& options);

  /// Which of the input's shards holds that location. A tensor from anywhere else joins the last one.
  size_t input_shard(const std::string& location) const;

  /// Avoids every file that is still needed, and adds a warning if that changes the name. Throws if
  /// `--data-name` asks for such a file.
  std::vector<std::string> choose(size_t count, std::vector<std::string>& warnings);

 private:
  /// Whether a name is the output's by right, or may be that of a file which has nothing to do with it.
  enum class Claim { kRightful, kMadeUp };

  std::vector<std::string> usual_names(size_t count);
  std::vector<std::string> first_free_names(size_t count);
  std::vector<std::string> numbered(const std::string& first, size_t count);
  std::optional<std::string> obstacle_to(const std::vector<std::string>& names, Claim claim);
  std::optional<std::string> obstacle_to(const std::string& name, Claim claim);

  const SourceFiles& source_;
  const SaveOptions& options_;
  Neighbours neighbours_;
  std::vector<std::string> carried_;  // Empty unless all of the input's data files follow the convention.
  std::map<std::string, size_t> shard_of_location_;
};

}  // namespace onnx_rewrite
