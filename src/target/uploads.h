// A fallback can corrupt data. The JSEP build of ONNX Runtime Web copies a tensor to the GPU at once, while
// earlier nodes still wait in its queue. If the memory planner gives that copy the buffer of a tensor that
// such a node reads, the node reads the copy instead. The planner reuses a buffer for a tensor of the same
// shape and element size, so it is enough that one reader of that buffer comes after the copy.
#pragma once

#include <vector>

#include "target/judge.h"

namespace onnx_rewrite {

struct UploadRace {
  const Value* upload = nullptr;
  const Value* victim = nullptr;  ///< It may lose its buffer to the upload.
  const Node* reader = nullptr;   ///< Of the victim. It neither leads to the upload nor follows from it.
};

/// At most one for each upload, and none unless the profile has `ordered-uploads = false`.
std::vector<UploadRace> find_upload_races(const Judge& judge, ShapeAnalysis& shapes);

/// After other races were settled, its reader may be gone, or may lead to the upload or follow from it.
bool is_still_open(const UploadRace& race);

}  // namespace onnx_rewrite
