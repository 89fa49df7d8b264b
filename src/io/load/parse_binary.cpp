#include <optional>
#include <utility>

#include "fail.h"
#include "io/load/diagnose.h"
#include "io/load/parsed_model.h"
#include "io/proto/wire.h"

namespace onnx_rewrite {
namespace {

using google::protobuf::Message;

bool holds_numbers(int tensor_field) {
  using T = onnx::TensorProto;
  return tensor_field == T::kRawDataFieldNumber || tensor_field == T::kFloatDataFieldNumber ||
         tensor_field == T::kDoubleDataFieldNumber || tensor_field == T::kInt32DataFieldNumber ||
         tensor_field == T::kInt64DataFieldNumber || tensor_field == T::kUint64DataFieldNumber;
}

Message& child_message(Message& parent, int field_number) {
  const auto* field = parent.GetDescriptor()->FindFieldByNumber(field_number);
  const auto* reflection = parent.GetReflection();
  return field->is_repeated() ? *reflection->AddMessage(&parent, field)
                              : *reflection->MutableMessage(&parent, field);
}

bool is_large(const WireField& field) {
  return field.is_delimited && field.content.size() > kSmallTensorBytes;
}

/// How much of a message is the numbers of large tensors. Reads only the headers of fields.
uint64_t weight_bytes(WireReader& reader, ByteRange message, MessageKind kind, int graph_depth) {
  if (kind == MessageKind::kGraph && graph_depth++ > kMaxGraphDepth) fail_nested_too_deep();
  uint64_t size = 0;
  reader.for_each_field(message, [&](const WireField& field) {
    if (!is_large(field)) return;
    if (kind == MessageKind::kTensor && holds_numbers(field.number)) size += field.content.size();
    const MessageKind child = kind_of_field(kind, field.number);
    if (child != MessageKind::kOther) size += weight_bytes(reader, field.content, child, graph_depth);
  });
  return size;
}

/// Parsing such a file would take many gigabytes, for a result that cannot be written.
void require_graph_to_fit(const InputFile& file) {
  if (file.size() <= kProtobufLimit) return;
  WireReader reader(file);
  if (file.size() - weight_bytes(reader, {0, file.size()}, MessageKind::kModel, 0) <= kProtobufLimit) return;
  fail(
      ErrorKind::kUnreadableInput,
      "'{}' is over 2 GB even without the tensors that a data file can hold, and no runtime loads that. Make "
      "its graph, string tensors, sparse tensors or attributes smaller",
      file.path().string());
}

/// Steps into the messages that are large enough to hold a large tensor. Protobuf parses all the rest,
/// a run of neighbouring fields at a time.
class BinaryParser {
 public:
  BinaryParser(const InputFilePtr& file, Payloads& payloads)
      : file_(file), reader_(*file), payloads_(payloads) {}

  void parse(ByteRange range, MessageKind kind, Message& message, int graph_depth) {
    constexpr uint64_t kLongestRun = uint64_t{1} << 20;
    if (kind == MessageKind::kGraph && graph_depth++ > kMaxGraphDepth) fail_nested_too_deep();
    uint64_t run_begin = range.begin;
    reader_.for_each_field(range, [&](const WireField& field) {
      const MessageKind child = is_large(field) ? kind_of_field(kind, field.number) : MessageKind::kOther;
      if (child == MessageKind::kOther) {
        if (field.whole.end - run_begin > kLongestRun) {
          merge_run({std::exchange(run_begin, field.whole.end), field.whole.end}, message);
        }
        return;
      }
      merge_run({std::exchange(run_begin, field.whole.end), field.whole.begin}, message);
      Message& inner = child_message(message, field.number);
      if (child == MessageKind::kTensor) {
        parse_tensor(field.content, static_cast<onnx::TensorProto&>(inner));
      } else {
        parse(field.content, child, inner, graph_depth);
      }
    });
    merge_run({run_begin, range.end}, message);
  }

 private:
  void parse_tensor(ByteRange range, onnx::TensorProto& tensor) {
    std::optional<WireField> payload;
    uint64_t number_fields = 0;
    reader_.for_each_field(range, [&](const WireField& field) {
      if (!holds_numbers(field.number)) return;
      ++number_fields;
      payload = field;
    });
    // Numbers that come in several pieces are legal, though protobuf never writes them so.
    if (number_fields != 1 || !is_large(*payload)) {
      merge_run(range, tensor);
      return;
    }
    merge_run({range.begin, payload->whole.begin}, tensor);
    merge_run({payload->whole.end, range.end}, tensor);
    auto bytes = std::make_shared<FileRange>(file_, payload->content.begin, payload->content.size());
    if (!payloads_.try_emplace(&tensor, Payload{payload->number, std::move(bytes)}).second) {
      fail_invalid("the tensor '{}' holds its data twice", tensor.name());
    }
  }

  void merge_run(ByteRange run, Message& message) {
    if (run.size() == 0) return;
    if (run.size() > kProtobufLimit || !try_merge(reader_.view(run), message)) throw WireError(run.begin, 0);
  }

  InputFilePtr file_;
  WireReader reader_;
  Payloads& payloads_;
};

}  // namespace

ParsedModel parse_binary(const InputFilePtr& file) {
  ParsedModel parsed;
  try {
    require_graph_to_fit(*file);
    BinaryParser(file, parsed.payloads).parse({0, file->size()}, MessageKind::kModel, *parsed.proto, 0);
  } catch (const WireError& error) {
    fail_unparsed(*file, &error);
  }
  if (!parsed.proto->has_graph()) fail_unparsed(*file, nullptr);
  return parsed;
}

}  // namespace onnx_rewrite
