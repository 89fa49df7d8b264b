// Says what a file is when it is not the model or the data that it should be.
#pragma once

#include "io/file/input_file.h"
#include "io/proto/wire.h"

namespace onnx_rewrite {

/// Throws if the file is what a failed download leaves: nothing, a Git LFS pointer or a web page.
void fail_if_placeholder(const InputFile& file);

/// For a file that is no binary model. `error` is null if it parsed, but holds no graph.
[[noreturn]] void fail_unparsed(const InputFile& file, const WireError* error);

}  // namespace onnx_rewrite
