#include "io/value_messages.h"

#include <onnx/onnx_pb.h>
// The generated header needs the macros of the one above.
#include <onnx/onnx-data.pb.h>

#include "fail.h"
#include "io/load/tensor_importer.h"

namespace onnx_rewrite {
namespace {

template <typename Message>
Message parse(const InputFile& file) {
  Message message;
  if (!try_merge(file.read_all(), message)) {
    fail(ErrorKind::kUnreadableInput, "'{}' holds no {}. Write it with onnx.numpy_helper",
         file.path().string(), std::string_view(message.GetTypeName()));
  }
  return message;
}

/// Whatever the file holds, as a sequence.
onnx::SequenceProto parse_as_sequence(const InputFile& file, const FeedType& type) {
  onnx::SequenceProto sequence;
  if (type.is_optional) {
    const auto optional = parse<onnx::OptionalProto>(file);
    if (optional.has_sequence_value()) return optional.sequence_value();
    if (optional.has_tensor_value()) *sequence.add_tensor_values() = optional.tensor_value();
  } else if (type.is_sequence) {
    return parse<onnx::SequenceProto>(file);
  } else {
    *sequence.add_tensor_values() = parse<onnx::TensorProto>(file);
  }
  return sequence;
}

}  // namespace

std::optional<FeedType> feed_type(const Declaration& declaration) {
  if (declaration.type) return FeedType{*declaration.type};
  onnx::ValueInfoProto proto;
  merge(declaration.encoded, proto);
  const bool is_optional = proto.type().has_optional_type();
  const onnx::TypeProto& content = is_optional ? proto.type().optional_type().elem_type() : proto.type();
  const bool is_sequence = content.has_sequence_type();
  const auto tensor = to_stated_type(is_sequence ? content.sequence_type().elem_type() : content);
  if (!tensor) return std::nullopt;
  return FeedType{*tensor, is_sequence, is_optional};
}

std::string encoded_with_type(const Declaration& declaration, std::string_view type) {
  onnx::ValueInfoProto proto;
  merge(declaration.encoded, proto);
  merge(type, *proto.mutable_type());
  return proto.SerializeAsString();
}

std::string read_tensor_name(const std::filesystem::path& path) {
  onnx::TensorProto proto;
  return try_merge(InputFile::open(path)->read_all(), proto) ? proto.name() : "";
}

std::vector<TensorPtr> read_tensors(const std::filesystem::path& path, const FeedType& type) {
  const InputFilePtr file = InputFile::open(path);
  onnx::SequenceProto sequence = parse_as_sequence(*file, type);
  const Payloads none;
  DataFiles data_files(file);
  TensorImporter importer(none, data_files);
  std::vector<TensorPtr> tensors;
  for (onnx::TensorProto& proto : *sequence.mutable_tensor_values()) {
    tensors.push_back(importer.import(proto, path.native()));
  }
  return tensors;
}

}  // namespace onnx_rewrite
