#include "io/encoded_model.h"

#include <onnx/checker.h>
#include <onnx/shape_inference/implementation.h>

#include <new>
#include <utility>

#include "fail.h"
#include "io/background.h"
#include "io/proto/masking.h"
#include "io/proto/skeleton.h"
#include "io/proto/wire.h"

namespace onnx_rewrite {
namespace {

void check_as_it_is(const onnx::ModelProto& proto, CheckDepth depth) {
  onnx::checker::check_model(proto, depth == CheckDepth::kFull);
}

void check_masked(const onnx::ModelProto& proto, CheckDepth depth) {
  const ArenaModel copy;
  *copy = proto;
  mask_for_onnx(*copy);
  onnx::GraphProto& graph = *copy->mutable_graph();
  const auto inputs = graph.input();
  const auto outputs = graph.output();
  fill_in_interface(graph);
  onnx::checker::check_model(*copy);
  if (depth != CheckDepth::kFull) return;
  *graph.mutable_input() = inputs;
  *graph.mutable_output() = outputs;
  drop_masked_nodes(graph);
  const onnx::ShapeInferenceOptions strict(/*check_type_val=*/true, /*strict_mode_val=*/1);
  onnx::shape_inference::InferShapes(*copy, onnx::OpSchemaRegistry::Instance(), strict);
}

std::optional<std::string> objection_of(decltype(check_masked) check, const onnx::ModelProto& proto,
                                        CheckDepth depth) {
  try {
    check(proto, depth);
  } catch (const std::bad_alloc&) {
    throw;
  } catch (const std::exception& error) {  // Inference meets some invalid nodes with std::out_of_range.
    return one_line(error.what());
  }
  return std::nullopt;
}

/// Masking takes a copy, which most models can do without.
std::optional<std::string> find_fault(const onnx::ModelProto& proto, CheckDepth depth, bool needs_masking) {
  if (depth == CheckDepth::kNone) return std::nullopt;
  if (!needs_masking && !objection_of(check_as_it_is, proto, depth)) return std::nullopt;
  return objection_of(check_masked, proto, depth);
}

BytesPtr serialize(const onnx::ModelProto& proto) {
  std::string bytes;
  if (proto.ByteSizeLong() > kProtobufLimit || !proto.SerializeToString(&bytes)) {
    fail(ErrorKind::kUnreadableInput,
         "the model is over 2 GB even without the tensors that a data file can hold, and no runtime loads "
         "that. Make its string tensors, sparse tensors or attributes smaller");
  }
  return bytes_in_memory(std::move(bytes));
}

}  // namespace

EncodedModel encode_model(const Model& model, CheckDepth depth) {
  Skeleton skeleton = export_skeleton(model);
  EncodedModel encoded{.detached = std::move(skeleton.detached)};
  const auto proto = std::make_shared<const ArenaModel>(std::move(skeleton.proto));
  const bool needs_masking = is_known_to_need_masking(model);
  encoded.fault = in_background([=] { return find_fault(**proto, depth, needs_masking); });
  encoded.skeleton = serialize(**proto);
  return encoded;
}

std::future<void> prepare_checker() {
  return in_background([] { onnx::OpSchemaRegistry::Schema("Identity"); });
}

}  // namespace onnx_rewrite
