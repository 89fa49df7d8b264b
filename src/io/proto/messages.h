// Small helpers over ONNX's generated messages.
#pragma once

#include <google/protobuf/arena.h>
#include <onnx/onnx_pb.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <string_view>

#include "ir/declaration.h"

namespace onnx_rewrite {

/// Tensors up to this size are always held in the model file itself, and in memory.
inline constexpr uint64_t kSmallTensorBytes = 1024;

/// How deep If, Loop and Scan may nest. Protobuf's default limit, which ONNX Runtime and Python's
/// `onnx.load` keep, is reached at about the same depth.
inline constexpr int kMaxGraphDepth = 32;

[[noreturn]] void fail_nested_too_deep();

/// A ModelProto in an arena, which makes a large graph quick to build and to free.
class ArenaModel {
 public:
  ArenaModel();

  onnx::ModelProto& operator*() const { return *model_; }
  onnx::ModelProto* operator->() const { return model_; }

 private:
  std::unique_ptr<google::protobuf::Arena> arena_;
  onnx::ModelProto* model_;
};

/// Like MergeFromString, but with room for the deepest nesting that we accept.
[[nodiscard]] bool try_merge(std::string_view encoded, google::protobuf::MessageLite& message);

/// For bytes that this program serialized.
void merge(std::string_view encoded, google::protobuf::MessageLite& message);

using NodeProtos = google::protobuf::RepeatedPtrField<onnx::NodeProto>;

/// Visits `graph` and then the graphs nested in it.
void for_each_graph_proto(onnx::GraphProto& graph, const std::function<void(onnx::GraphProto&)>& visit);

/// Visits the graphs that these nodes hold, at any depth.
void for_each_graph_proto(NodeProtos& nodes, const std::function<void(onnx::GraphProto&)>& visit);

/// Visits these nodes and those of the graphs that they hold.
void for_each_node_proto(NodeProtos& nodes, const std::function<void(onnx::NodeProto&)>& visit);

/// Nothing unless it is a dense tensor type.
std::optional<StatedType> to_stated_type(const onnx::TypeProto& type);

/// Changes only what differs, so that denotations and an exporter's way to write "dynamic" survive.
void update_type(const StatedType& stated, onnx::TypeProto& type);

}  // namespace onnx_rewrite
