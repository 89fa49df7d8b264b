#include "io/save/data_references.h"

#include <absl/strings/escaping.h>
#include <absl/strings/match.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <span>
#include <system_error>
#include <vector>

#include "io/load/parsed_model.h"
#include "io/loader.h"
#include "io/proto/wire.h"
#include "onnx_rewrite/error.h"

namespace onnx_rewrite {
namespace {

/// Reads only the headers of the outermost fields, and gives up early on other data.
bool is_binary_model(const Bytes& file) {
  constexpr int kMostSingleFields = 100;  // A model has ten, but a run of equal weights may read as millions.
  int single_fields = 0;
  bool has_version = false;
  bool has_graph = false;
  try {
    WireReader(file).for_each_field({0, file.size()}, [&](const WireField& field) {
      const auto* known = onnx::ModelProto::descriptor()->FindFieldByNumber(field.number);
      const bool is_listed = known && known->is_repeated() && field.is_delimited;
      if (!is_listed && ++single_fields > kMostSingleFields) throw WireError(field.whole.begin, 0);
      has_version |= field.number == onnx::ModelProto::kIrVersionFieldNumber && !field.is_delimited;
      has_graph |= field.number == onnx::ModelProto::kGraphFieldNumber && field.is_delimited;
    });
  } catch (const WireError&) {
    return false;
  }
  return has_version && has_graph;
}

bool may_be_text_model(const InputFile& file) {
  std::string head(std::min<uint64_t>(file.size(), 4096), '\0');
  file.read(0, head);
  return is_text_model(file.path()) || absl::StrContains(head, "ir_version") ||
         absl::StrContains(head, "irVersion");
}

/// The serialized ModelProto, or null.
BytesPtr serialized_model_at(const std::filesystem::path& path) {
  if (std::error_code ignored; !std::filesystem::is_regular_file(path, ignored)) return nullptr;
  try {
    InputFilePtr file = InputFile::open(path);
    if (is_binary_model(*file)) return file;
    return may_be_text_model(*file) ? bytes_in_memory(parse_text(*file).proto->SerializeAsString()) : nullptr;
  } catch (const Error&) {
    return nullptr;
  }
}

/// For protobuf's text format and JSON, where `"location"` and `value` come before the quoted name.
std::set<std::string> locations_in_text(const std::filesystem::path& path) {
  std::set<std::string> locations;
  if (std::error_code ignored; !std::filesystem::is_regular_file(path, ignored)) return locations;
  try {
    const InputFilePtr file = InputFile::open(path);
    if (!may_be_text_model(*file)) return locations;
    const std::string text = file->read_all();
    const std::vector<std::string_view> pieces = absl::StrSplit(text, "\"location\"");
    for (std::string_view rest : std::span(pieces).subspan(1)) {
      rest.remove_prefix(std::min(rest.find(':'), rest.size()));
      const std::vector<std::string_view> quoted = absl::StrSplit(rest, absl::MaxSplits('"', 2));
      if (std::string name; quoted.size() == 3 && absl::CUnescape(quoted[1], &name)) locations.insert(name);
    }
  } catch (const Error&) {
    return locations;
  }
  return locations;
}

/// Follows the schema, so it reaches every place where a tensor can be.
void collect_locations(WireReader& reader, ByteRange message, const google::protobuf::Descriptor& type,
                       int depth, std::set<std::string>& locations) {
  if (depth > 4 * kMaxGraphDepth) return;
  reader.for_each_field(message, [&](const WireField& field) {
    const auto* known = field.is_delimited ? type.FindFieldByNumber(field.number) : nullptr;
    if (!known || !known->message_type()) return;
    if (known->name() != "external_data") {
      collect_locations(reader, field.content, *known->message_type(), depth + 1, locations);
    } else if (onnx::StringStringEntryProto entry;
               try_merge(reader.view(field.content), entry) && entry.key() == "location") {
      locations.insert(entry.value());
    }
  });
}

}  // namespace

std::set<std::string> data_locations_in(const std::filesystem::path& file) {
  std::set<std::string> locations;
  const BytesPtr model = serialized_model_at(file);
  if (!model) return locations_in_text(file);
  try {
    WireReader reader(*model);
    collect_locations(reader, {0, model->size()}, *onnx::ModelProto::descriptor(), 0, locations);
  } catch (const WireError&) {
    return locations;  // A damaged model may yet be mended.
  }
  return locations;
}

bool holds_a_model(const std::filesystem::path& file) { return serialized_model_at(file) != nullptr; }

}  // namespace onnx_rewrite
