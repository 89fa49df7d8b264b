// ONNX's messages for the values that a model is run on, and for their types.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ir/declaration.h"

namespace onnx_rewrite {

/// A tensor or a sequence of tensors, either of which may be optional.
struct FeedType {
  StatedType tensor;
  bool is_sequence = false;
  bool is_optional = false;
};

/// Nothing for maps, sparse tensors and nested sequences.
std::optional<FeedType> feed_type(const Declaration& declaration);

/// The declaration's ValueInfoProto with `type`, a serialized TypeProto, as its type.
std::string encoded_with_type(const Declaration& declaration, std::string_view type);

/// The name in a `.pb` file of a test data set. It may be empty.
std::string read_tensor_name(const std::filesystem::path& path);

/// The tensors in such a file: one, a sequence's, or none for an empty optional.
std::vector<TensorPtr> read_tensors(const std::filesystem::path& path, const FeedType& type);

}  // namespace onnx_rewrite
