#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "io/encoded_model.h"
#include "io/loader.h"
#include "io/save/byte_chain.h"
#include "io/save/options.h"

namespace onnx_rewrite {

struct PlannedFile {
  std::filesystem::path path;
  ByteChain content;
};

/// Every byte of the output, with none written yet.
struct OutputPlan {
  std::vector<PlannedFile> files;    ///< The model is the last.
  std::vector<InputFilePtr> reused;  ///< The input's data files that the output points at.
  std::vector<std::string> warnings;

  uint64_t size_to_write() const;
  uint64_t total_size() const;
};

OutputPlan plan_output(const EncodedModel& model, const SourceFiles& source, const SaveOptions& options);

}  // namespace onnx_rewrite
