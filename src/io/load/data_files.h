#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/file/input_file.h"

namespace onnx_rewrite {

/// Where a tensor says that its bytes are.
struct ExternalReference {
  std::string location;
  uint64_t offset = 0;
  std::optional<uint64_t> length;  ///< Nothing: to the end of the file.
};

/// The external data files of a model, opened as its tensors name them.
class DataFiles {
 public:
  explicit DataFiles(InputFilePtr model_file) : model_file_(std::move(model_file)) {}

  BytesPtr range(const ExternalReference& reference, std::string_view tensor_name);

  /// By location, as the model writes it.
  const std::map<std::string, InputFilePtr>& opened() const { return opened_; }

 private:
  InputFilePtr open(const std::string& location, std::string_view tensor_name) const;

  InputFilePtr model_file_;
  std::map<std::string, InputFilePtr> opened_;
};

}  // namespace onnx_rewrite
