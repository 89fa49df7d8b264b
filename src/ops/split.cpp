#include "ops/split.h"

#include <algorithm>
#include <utility>

#include "analysis/constants/constants.h"
#include "analysis/functions.h"

namespace onnx_rewrite {
namespace {

using Kind = SplitParts::Kind;

bool is_split_attribute(const Attribute& attribute) {
  return attribute.name == "axis" || attribute.name == "split" || attribute.name == "num_outputs";
}

OrRefusal<SplitParts> known(const Node& split, std::vector<int64_t> sizes) {
  if (sizes.size() != split.outputs().size()) {
    return decline("invalid-sizes", "it has {} sizes for {} outputs", sizes.size(), split.outputs().size());
  }
  int64_t total = 0;
  for (const int64_t size : sizes) {
    if (size < 0 || __builtin_add_overflow(total, size, &total))
      return decline("invalid-sizes", "one of its sizes is {}", size);
  }
  return SplitParts{.sizes = std::move(sizes)};
}

OrRefusal<SplitParts> from_input(const Node& split, ShapeAnalysis& shapes) {
  const Value& sizes = *split.input(1);
  if (split.graph().opset() < 13)
    return decline(kOpsetCode, "it takes its sizes as an input, in the form of opset 1");
  if (auto constant = constant_integers(&sizes)) return known(split, *std::move(constant));
  if (const auto& contents = shapes.of(sizes).contents) {
    if (auto computed = numbers_of(*contents);
        computed && computed->size() == split.outputs().size() && std::ranges::min(*computed) >= 0) {
      return known(split, *std::move(computed));
    }
  }
  if (!is_always_given(sizes)) {
    return decline("depends-on-caller", "some calls of its function leave out the sizes '{}'", sizes.name());
  }
  return SplitParts{.kind = Kind::kFromInput};
}

OrRefusal<SplitParts> from_length(const Node& split, Kind kind, ShapeAnalysis& shapes) {
  const std::optional<int64_t> axis = split.attribute_or<int64_t>("axis", 0);
  const std::optional<int64_t> length = axis ? shapes.static_dim(*split.input(0), *axis) : std::nullopt;
  if (!length) return SplitParts{.kind = kind};
  std::vector<int64_t> sizes = rounded_up_parts(*length, std::ssize(split.outputs()));
  // Such a Split fails when it runs, but may sit in a branch that this length never reaches.
  if (sizes.back() < 0 || (kind == Kind::kEqual && sizes.back() != sizes.front()))
    return SplitParts{.kind = kind};
  return SplitParts{.sizes = std::move(sizes)};
}

}  // namespace

std::vector<int64_t> rounded_up_parts(int64_t length, int64_t count) {
  std::vector<int64_t> sizes(count, length / count + (length % count != 0 ? 1 : 0));
  sizes.back() = length - sizes.front() * (count - 1);
  return sizes;
}

OrRefusal<SplitParts> read_split_parts(const Node& split, ShapeAnalysis& shapes) {
  for (const std::string_view name : {"split", "num_outputs"}) {
    const Attribute* attribute = split.attribute(name);
    if (attribute && attribute->as<AttributeReference>()) {
      return decline("depends-on-caller", "its attribute '{}' is set by each call of its function", name);
    }
  }
  const Attribute* sizes = split.attribute("split");
  const Attribute* count = split.attribute("num_outputs");
  const int64_t opset = split.graph().opset();
  const bool is_malformed = !split.input(0) || split.inputs().size() > 2 || split.outputs().empty() ||
                            !std::ranges::all_of(split.attributes(), is_split_attribute) ||
                            (sizes && (opset >= 13 || !sizes->as<std::vector<int64_t>>())) ||
                            (count && (opset < 18 || split.input(1)));
  if (is_malformed)
    return decline("malformed", "its inputs and attributes are not those of a Split at opset {}", opset);
  if (split.input(1)) return from_input(split, shapes);
  if (sizes && !sizes->as<std::vector<int64_t>>()->empty())
    return known(split, *sizes->as<std::vector<int64_t>>());
  if (count && split.attribute_or<int64_t>("num_outputs", 0) != std::ssize(split.outputs())) {
    return decline("invalid-sizes", "its num_outputs is not the number of its outputs, {}",
                   split.outputs().size());
  }
  return from_length(split, count ? Kind::kLastSmaller : Kind::kEqual, shapes);
}

void set_split_sizes(Builder& builder, NewNode& split, const std::vector<int64_t>& sizes) {
  if (builder.opset() < 13) {
    split.attributes.push_back({"split", sizes});
  } else {
    split.inputs.push_back(builder.integers(sizes, "sizes"));
  }
}

}  // namespace onnx_rewrite
