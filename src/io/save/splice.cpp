#include "io/save/splice.h"

#include <algorithm>
#include <functional>
#include <utility>

#include "io/proto/skeleton.h"
#include "io/proto/wire.h"

namespace onnx_rewrite {
namespace {

/// Gives the TensorProto that takes the place of stand-in N.
using TensorEncoder = std::function<ByteChain(size_t)>;

class Splicer {
 public:
  Splicer(const Bytes& skeleton, TensorEncoder encode) : reader_(skeleton), encode_(std::move(encode)) {}

  ByteChain splice(ByteRange message, MessageKind kind) {
    if (kind == MessageKind::kTensor) return splice_tensor(message);
    ByteChain chain;
    uint64_t copied = message.begin;
    reader_.for_each_field(message, [&](const WireField& field) {
      const MessageKind child = field.is_delimited ? kind_of_field(kind, field.number) : MessageKind::kOther;
      if (child == MessageKind::kOther || !may_hold_stand_in(field.content)) return;
      const ByteChain content = splice(field.content, child);
      chain.append(reader_.view({std::exchange(copied, field.whole.end), field.whole.begin}));
      chain.append(delimited_header(field.number, content.size()));
      chain.append(content);
    });
    chain.append(reader_.view({copied, message.end}));
    return chain;
  }

 private:
  bool may_hold_stand_in(ByteRange message) {
    return reader_.view(message).find("location") != std::string_view::npos;
  }

  ByteChain splice_tensor(ByteRange message) {
    onnx::TensorProto proto;
    merge(reader_.view(message), proto);
    if (const std::optional<size_t> index = detached_index(proto)) return encode_(*index);
    ByteChain unchanged;
    unchanged.append(reader_.view(message));
    return unchanged;
  }

  WireReader reader_;
  TensorEncoder encode_;
};

ByteChain splice(const EncodedModel& model, TensorEncoder encode) {
  if (model.detached.empty()) {
    ByteChain whole;
    whole.append(model.skeleton);
    return whole;
  }
  return Splicer(*model.skeleton, std::move(encode)).splice({0, model.skeleton->size()}, MessageKind::kModel);
}

/// Where protobuf, which writes fields in the order of their numbers, would put that one.
uint64_t place_of_field(const std::string& message, int field_number) {
  const BytesPtr bytes = bytes_in_memory(message);
  uint64_t place = message.size();
  WireReader(*bytes).for_each_field({0, message.size()}, [&](const WireField& field) {
    if (field.number > field_number) place = std::min(place, field.whole.begin);
  });
  return place;
}

ByteChain encode_inline(const DetachedTensor& detached) {
  const TensorOrigin& origin = detached.tensor->origin;
  const int field = origin.payload ? origin.payload_field : onnx::TensorProto::kRawDataFieldNumber;
  const BytesPtr& payload = origin.payload ? origin.payload : detached.tensor->bytes;
  const std::string_view header = detached.header;
  const uint64_t place = place_of_field(detached.header, field);
  ByteChain chain;
  chain.append(header.substr(0, place));
  chain.append(delimited_header(field, payload->size()));
  chain.append(payload);
  chain.append(header.substr(place));
  return chain;
}

ByteChain encode_external(const DetachedTensor& detached, const DataRange& range) {
  onnx::TensorProto proto;
  merge(detached.header, proto);
  proto.clear_raw_data();
  proto.clear_external_data();
  set_external_data(proto, "location", range.location);
  set_external_data(proto, "offset", std::to_string(range.offset));
  set_external_data(proto, "length", std::to_string(detached.tensor->bytes->size()));
  ByteChain chain;
  chain.append(proto.SerializeAsString());
  return chain;
}

}  // namespace

ByteChain splice_inline(const EncodedModel& model) {
  return splice(model, [&](size_t index) { return encode_inline(model.detached.at(index)); });
}

ByteChain splice_external(const EncodedModel& model, std::span<const DataRange> ranges) {
  return splice(model,
                [&](size_t index) { return encode_external(model.detached.at(index), ranges[index]); });
}

}  // namespace onnx_rewrite
