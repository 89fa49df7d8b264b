#include "io/debug_info.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/strip.h>

#include <algorithm>

#include "io/proto/messages.h"

namespace onnx_rewrite {
namespace {

bool consume_trailing_number(std::string_view& text) {
  const size_t size = text.size();
  while (!text.empty() && absl::ascii_isdigit(text.back())) text.remove_suffix(1);
  return text.size() < size;
}

/// A file of Python, or what stands for one, such as `<stdin>`. A sentence that ends in one does not count.
bool is_source_path(std::string_view text) {
  if (text.starts_with('<')) return text.ends_with('>');
  const std::string_view first_word = text.substr(0, text.find(' '));
  if (first_word.find_first_of("/\\") == std::string_view::npos)
    return first_word == text && text.ends_with(".py");
  return text.ends_with(".py") || text.starts_with('/');
}

/// `/path/f.py(12): forward`
bool is_traced_frame(std::string_view line) {
  const size_t end = line.rfind("): ");
  if (end == std::string_view::npos || line.find(' ', end + 3) != std::string_view::npos) return false;
  std::string_view place = line.substr(0, end);
  return consume_trailing_number(place) && absl::ConsumeSuffix(&place, "(") && is_source_path(place);
}

/// `File "/path/f.py", line 12`
bool is_python_frame(std::string_view line) {
  line = absl::StripLeadingAsciiWhitespace(absl::StripPrefix(line, "Serialized"));
  return line.starts_with("File \"") && absl::StrContains(line, "\", line ");
}

/// `# /path/f.py:12:0`, alone or after the traced statement.
bool ends_in_source_range(std::string_view line) {
  const size_t start = line.rfind("# ");
  if (start == std::string_view::npos) return false;
  std::string_view place = line.substr(start + 2);
  const auto consume_position = [&] {
    return consume_trailing_number(place) && absl::ConsumeSuffix(&place, ":");
  };
  const bool has_column = consume_position();
  return has_column && consume_position() && is_source_path(place);
}

/// Judged by the first line, so that a person's text may quote a frame.
bool is_stack_trace(std::string_view text) {
  text = absl::StripLeadingAsciiWhitespace(text);
  const std::string_view line = absl::StripTrailingAsciiWhitespace(text.substr(0, text.find('\n')));
  return line == "Traceback (most recent call last):" || is_traced_frame(line) || is_python_frame(line) ||
         ends_in_source_range(line);
}

bool is_exporters_entry(const onnx::StringStringEntryProto& entry) {
  return entry.key().starts_with("pkg.torch.") || entry.key().starts_with("pkg.onnxscript.");
}

template <typename Message>
std::optional<std::string> stripped_message(std::string_view encoded) {
  Message message;
  merge(encoded, message);
  const bool has_trace = is_stack_trace(message.doc_string());
  const bool has_entries = std::ranges::any_of(message.metadata_props(), is_exporters_entry);
  if (!has_trace && !has_entries) return std::nullopt;
  if (has_trace) message.clear_doc_string();
  // On its own, `namespace` may be anyone's.
  google::protobuf::erase_if(
      *message.mutable_metadata_props(), [&](const onnx::StringStringEntryProto& entry) {
        return is_exporters_entry(entry) || (has_entries && entry.key() == "namespace");
      });
  return message.SerializeAsString();
}

}  // namespace

std::optional<std::string> without_debug_info(Annotated kind, std::string_view encoded) {
  if (encoded.empty()) return std::nullopt;
  switch (kind) {
    case Annotated::kModel: return stripped_message<onnx::ModelProto>(encoded);
    case Annotated::kFunction: return stripped_message<onnx::FunctionProto>(encoded);
    case Annotated::kGraph: return stripped_message<onnx::GraphProto>(encoded);
    case Annotated::kNode: return stripped_message<onnx::NodeProto>(encoded);
    case Annotated::kValueInfo: return stripped_message<onnx::ValueInfoProto>(encoded);
    case Annotated::kTensor: return stripped_message<onnx::TensorProto>(encoded);
  }
  return std::nullopt;
}

}  // namespace onnx_rewrite
