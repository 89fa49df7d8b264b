#include "analysis/operators/attributes.h"

#include <absl/hash/hash.h>

#include <algorithm>
#include <array>
#include <optional>
#include <string>

#include "analysis/constants/equal_tensors.h"

namespace onnx_rewrite {
namespace {

template <typename T>
std::string bytes_of(const T* elements, size_t count) {
  return {reinterpret_cast<const char*>(elements), count * sizeof(T)};
}

/// What tells an attribute from others of its kind. Nothing for tensors and graphs.
std::optional<std::vector<std::string>> content_of(const Attribute& attribute) {
  using Content = std::vector<std::string>;
  if (const auto* value = attribute.as<int64_t>()) return Content{bytes_of(value, 1)};
  if (const auto* value = attribute.as<float>()) return Content{bytes_of(value, 1)};
  if (const auto* value = attribute.as<std::string>()) return Content{*value};
  if (const auto* list = attribute.as<std::vector<int64_t>>())
    return Content{bytes_of(list->data(), list->size())};
  if (const auto* list = attribute.as<std::vector<float>>())
    return Content{bytes_of(list->data(), list->size())};
  if (const auto* list = attribute.as<Content>()) return *list;
  if (const auto* reference = attribute.as<AttributeReference>()) return Content{reference->name};
  return std::nullopt;
}

bool is_same_attribute(const Attribute& a, const Attribute& b) {
  if (a.value.index() != b.value.index()) return false;
  if (const auto* tensor = a.as<TensorPtr>())
    return !group_equal_tensors(std::array{*tensor, *b.as<TensorPtr>()}).empty();
  const auto content = content_of(a);
  return content && content == content_of(b);
}

}  // namespace

size_t hash_of(const Tensor& tensor) {
  std::string start(tensor.bytes ? std::min(tensor.bytes->size(), kHashedBytes) : 0, '\0');
  if (!start.empty()) tensor.bytes->read(0, start);
  return absl::HashOf(tensor.type, tensor.dims, start, tensor.strings);
}

size_t hash_of_attributes(const Node& node) {
  size_t sum = 0;
  for (const Attribute& attribute : node.attributes()) {
    const auto* tensor = attribute.as<TensorPtr>();
    sum += absl::HashOf(attribute.name, attribute.value.index(), content_of(attribute),
                        tensor ? hash_of(**tensor) : 0);
  }
  return sum;
}

bool have_same_attributes(const Node& a, const Node& b) {
  const auto is_shared = [&](const Attribute& attribute) {
    const Attribute* other = b.attribute(attribute.name);
    return other && is_same_attribute(attribute, *other);
  };
  return a.attributes().size() == b.attributes().size() && std::ranges::all_of(a.attributes(), is_shared);
}

}  // namespace onnx_rewrite
