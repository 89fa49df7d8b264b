// The two parsers. Both leave the model in ONNX's generated messages, for the importer.
#pragma once

#include <absl/container/flat_hash_map.h>

#include "io/file/input_file.h"
#include "io/proto/messages.h"

namespace onnx_rewrite {

/// The content of the TensorProto field that holds a tensor's numbers.
struct Payload {
  int field = 0;
  BytesPtr bytes;
};

using Payloads = absl::flat_hash_map<const onnx::TensorProto*, Payload>;

struct ParsedModel {
  ArenaModel proto;
  Payloads payloads;  ///< What was left in the file, and so is missing from `proto`.
};

/// Reads everything but the large payloads.
ParsedModel parse_binary(const InputFilePtr& file);

/// Reads ONNX's text syntax.
ParsedModel parse_text(const InputFile& file);

}  // namespace onnx_rewrite
