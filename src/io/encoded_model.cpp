#include "io/encoded_model.h"

#include <onnx/checker.h>

#include <new>
#include <utility>

#include "fail.h"
#include "io/background.h"
#include "io/proto/masking.h"
#include "io/proto/skeleton.h"
#include "io/proto/wire.h"
#include "onnx_rewrite/version.h"

namespace onnx_rewrite {
namespace {

[[noreturn]] void fail_too_new(std::string_view what, int64_t version, int64_t newest) {
  fail(ErrorKind::kUnreadableInput,
       "the model uses {} {}, and ONNX {} can check up to {}. Update onnx-rewrite, export the model for an "
       "older version, or pass --skip-check",
       what, version, onnx_version(), newest);
}

void require_checkable_opsets(const Opsets& opsets) {
  const auto& ranges = onnx::OpSchemaRegistry::DomainToVersionRange::Instance().Map();
  for (const auto& [domain, version] : opsets) {
    const auto range = ranges.find(domain);
    if (range == ranges.end() || version <= range->second.second) continue;
    fail_too_new(domain.empty() ? "opset" : domain + " opset", version, range->second.second);
  }
}

std::optional<std::string> find_fault(const ArenaModel& proto, CheckDepth depth) {
  if (depth == CheckDepth::kNone) return std::nullopt;
  try {
    onnx::checker::check_model(*proto, depth == CheckDepth::kFull);
  } catch (const std::bad_alloc&) {
    throw;
  } catch (const std::exception& error) {  // Inference meets some invalid nodes with std::out_of_range.
    return one_line(error.what());
  }
  return std::nullopt;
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
  // Masking edits the messages. Without it they are only read, and can be serialized during the check.
  if (may_need_masking(model)) {
    encoded.skeleton = serialize(*skeleton.proto);
    mask_for_onnx(*skeleton.proto);
  }
  const auto proto = std::make_shared<const ArenaModel>(std::move(skeleton.proto));
  encoded.fault = in_background([proto, depth] { return find_fault(*proto, depth); });
  if (!encoded.skeleton) encoded.skeleton = serialize(**proto);
  return encoded;
}

std::future<void> prepare_checker() {
  return in_background([] { onnx::OpSchemaRegistry::Schema("Identity"); });
}

void require_checkable_versions(const Model& model) {
  const ModelHeader& header = model.header();
  if (header.ir_version > onnx::IR_VERSION) fail_too_new("IR version", header.ir_version, onnx::IR_VERSION);
  require_checkable_opsets(header.opsets);
  for (const Function& function : model.functions()) require_checkable_opsets(function.opsets);
}

}  // namespace onnx_rewrite
