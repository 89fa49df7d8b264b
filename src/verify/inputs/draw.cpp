#include "verify/inputs/draw.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <random>
#include <ranges>

#include "analysis/ranges/integer_tensors.h"
#include "fail.h"
#include "ir/elements.h"
#include "ir/floats.h"

namespace onnx_rewrite {
namespace {

/// Cut off, not rounded, which a random number does not mind.
uint64_t truncated_float16(double value) {
  const auto bits = std::bit_cast<uint32_t>(static_cast<float>(value));
  const int exponent = std::min(30, static_cast<int>((bits >> 23) & 0xff) - 112);
  const uint32_t sign = (bits >> 16) & 0x8000;
  return exponent <= 0 ? sign : sign | (static_cast<uint32_t>(exponent) << 10) | ((bits >> 13) & 0x3ff);
}

uint64_t bits_of(ElementType type, double value) {
  switch (type) {
    case ElementType::kDouble: return std::bit_cast<uint64_t>(value);
    case ElementType::kFloat: return std::bit_cast<uint32_t>(static_cast<float>(value));
    case ElementType::kBfloat16: return std::bit_cast<uint32_t>(static_cast<float>(value)) >> 16;
    case ElementType::kFloat16: return truncated_float16(value);
    // In every float of 8 bits or less, the patterns below 64 are finite.
    default: return static_cast<int64_t>(is_floating(type) ? std::min(63.0, std::abs(value) * 63) : value);
  }
}

TensorPtr pack(ElementType type, const Dims& dims, const std::vector<double>& values) {
  const int width = bit_width(type);
  std::string raw_data(raw_size(type, dims).value_or(0), '\0');
  for (size_t i = 0; i < values.size(); ++i) {
    uint64_t bits = bits_of(type, values[i]);
    if (width < 8) bits = (bits & ((1U << width) - 1)) << (i * width % 8);
    for (int done = 0; done < std::min(width, 64); done += 8) {
      char& byte = raw_data[(i * width + done) / 8];
      byte = static_cast<char>(static_cast<uint8_t>(byte) | static_cast<uint8_t>(bits >> done));
    }
  }
  return make_tensor(type, dims, std::move(raw_data));
}

/// The declared range, without a zero at the end of a divisor's.
IntegerRange allowed_range(const InputSpec& input) {
  IntegerRange range = *input.declared;
  if (!input.is_divisor || range.least == range.most) return range;
  if (range.least == 0) range.least = 1;
  if (range.most == 0) range.most = -1;
  return range;
}

TensorPtr kept_in_range(const InputSpec& input, const TensorPtr& tensor) {
  if (!input.declared || !tensor) return tensor;
  const IntegerRange range = allowed_range(input);
  return clamped_tensor(tensor, tensor->type, {range.least, range.most});
}

/// As much of the declared range as the model is likely to accept, and a double can count.
IntegerRange range_to_cover(const InputSpec& input) {
  constexpr int64_t kLastExact = int64_t{1} << 53;
  const IntegerRange allowed = allowed_range(input);
  const IntegerRange likely = input.range.value_or(IntegerRange{-kLastExact, kLastExact});
  return {std::clamp(allowed.least, likely.least, likely.most),
          std::clamp(allowed.most, likely.least, likely.most)};
}

/// Fewer values may be settings, such as a speech rate.
constexpr int64_t kFewestSamples = 8;

/// The element of `landmark` that broadcasts to one of a tensor. Nothing if the shapes do not fit.
std::optional<size_t> broadcast_index(const Landmark& landmark, const Dims& dims, size_t element) {
  if (landmark.dims.size() > dims.size()) return std::nullopt;
  size_t index = 0;
  size_t stride = 1;
  auto length = dims.rbegin();
  for (const int64_t own : landmark.dims | std::views::reverse) {
    if (own != 1 && own != *length) return std::nullopt;
    index += element % *length % own * stride;
    stride *= own;
    element /= *length++;
  }
  return index;
}

/// Whether the shape has colour channels before or behind a height and a width.
bool is_image(const Dims& dims) {
  const auto are_channels = [](int64_t count) { return count == 1 || count == 3 || count == 4; };
  if (dims.size() < 3) return false;
  const auto last = std::span(dims).last(3);
  constexpr int64_t kLeastSide = 2;
  if (dims.size() == 3) return (last[0] == 3 || last[2] == 3) && last[1] >= kLeastSide;
  return last[1] >= kLeastSide && ((are_channels(last[0]) && last[2] >= kLeastSide) ||
                                   (are_channels(last[2]) && last[0] >= kLeastSide));
}

class Drawer {
 public:
  Drawer(const Sizing& sizing, const Recipe& recipe, uint64_t seed)
      : sizing_(sizing), recipe_(recipe), engine_(seed) {}

  RunValue draw(const InputSpec& input, const Dims& dims) {
    if (!input.type->is_sequence) return {.tensor = kept_in_range(input, draw_tensor(input, dims))};
    return {.kind = RunValue::Kind::kSequence,
            .items = {{.tensor = draw_tensor(input, dims)}, {.tensor = draw_tensor(input, dims)}}};
  }

  /// Close to the default, since the model may accept little else. Null if it is to stay.
  TensorPtr vary_default(const InputSpec& input) {
    constexpr int64_t kMostElements = 1 << 16;
    const Tensor& usual = *input.default_value;
    if (recipe_.overrides == Overrides::kNone || usual.element_count() > kMostElements) return nullptr;
    if (is_floating(usual.type) != (recipe_.overrides == Overrides::kFloats)) return nullptr;
    std::optional<std::vector<double>> values = read_numbers(usual);
    if (!values) return nullptr;
    if (is_floating(usual.type)) {
      for (double& value : *values) value = (value == 0 ? 0.1 : value) * (1.1 + fraction() / 4);
    } else if (usual.type == ElementType::kBool) {
      for (double& value : *values) value = 1 - value;
    } else if (std::ranges::any_of(*values, [](double value) { return std::abs(value) > 0x1p53; })) {
      return nullptr;
    } else if (values->size() == 1) {
      ++values->front();
    } else if (!values->empty()) {
      std::ranges::rotate(*values, values->begin() + 1);  // Sizes keep their sum and their product.
    }
    return kept_in_range(input, pack(usual.type, usual.dims, *values));
  }

 private:
  /// From 0 up to 1. The standard's distributions differ between libraries, and its engines do not.
  double fraction() { return static_cast<double>(engine_() >> 11) * 0x1p-53; }

  double integer_in(IntegerRange range) {
    const auto least = static_cast<double>(range.least);
    return least + std::floor(fraction() * (static_cast<double>(range.most) - least + 1));
  }

  double draw_integer(const InputSpec& input, ElementType type) {
    if (input.range) return integer_in(*input.range);
    if (recipe_.spread == Spread::kModest) return input.is_length() ? 1 : 0;
    if (recipe_.spread == Spread::kCalm && !input.is_length()) return 1;
    if (input.is_length()) return static_cast<double>(shortest_sequence());
    if (type == ElementType::kUint8) return integer_in({1, 255});
    const double magnitude = integer_in({1, type == ElementType::kInt8 ? 127 : 7});  // No division by zero.
    const bool is_negated =
        recipe_.spread == Spread::kNegative || (type == ElementType::kInt8 && fraction() < 0.5);
    return is_negated && is_signed_integer(type) ? -magnitude : magnitude;
  }

  /// Masks, lengths and tested values mostly keep the values that suit them.
  bool covers_declared_range(const InputSpec& input) const {
    if (!input.declared || recipe_.spread == Spread::kModest) return false;
    return recipe_.spread == Spread::kPositive ||
           (!input.is_mask() && !input.is_length() && input.choices.empty());
  }

  /// With both ends, where an overflow would show.
  std::vector<double> cover_declared_range(const InputSpec& input, int64_t count) {
    const IntegerRange range = range_to_cover(input);
    std::vector<double> values(count);
    for (double& value : values) value = integer_in(range);
    if (count > 1 || (count == 1 && recipe_.spread == Spread::kPositive))
      values.back() = static_cast<double>(range.most);
    if (count > 1) values.front() = static_cast<double>(range.least);
    return values;
  }

  double draw_number(const InputSpec& input, ElementType type, int64_t count) {
    constexpr int64_t kMostSettings = 3;
    if (!input.choices.empty()) {
      const auto chosen = recipe_.choices.find(input.name);
      return chosen == recipe_.choices.end() ? input.choices.front() : chosen->second;
    }
    // A name may mislead: `masked_image` is an image.
    if (input.is_mask() && (!is_floating(type) || recipe_.spread != Spread::kPositive)) return 1;
    if (type == ElementType::kBool) return integer_in({0, 1});
    if (is_integer(type)) return draw_integer(input, type);
    if (recipe_.spread == Spread::kCalm) return count <= kMostSettings ? 1 : (fraction() - 0.5) / 5;
    if (input.is_divisor && count < kFewestSamples) return 1 + fraction();
    if (recipe_.spread == Spread::kMixed) return 2 * fraction() - 1;
    const double magnitude = 0.1 + 0.9 * fraction();
    return recipe_.spread == Spread::kNegative ? -magnitude : magnitude;
  }

  double draw_large(ElementType type, bool is_pixel) {
    constexpr double kLargestFloat = 64;
    constexpr int64_t kLargestInteger = 1000;
    if (is_pixel) return integer_in({0, UINT8_MAX});
    return is_integer(type) ? integer_in({1, kLargestInteger}) : kLargestFloat * (2 * fraction() - 1);
  }

  /// One value of each sign beyond where activations such as ReLU6 and HardSwish bend. More would make
  /// the input unlike any real one.
  void add_outliers(std::vector<double>& values) {
    constexpr double kOutlier = 7;
    if (std::ssize(values) < kFewestSamples) return;
    const size_t high = engine_() % values.size();
    const size_t low = (high + 1 + engine_() % (values.size() - 1)) % values.size();
    values[high] = kOutlier + fraction();
    values[low] = -kOutlier - fraction();
  }

  /// A quarter of the values meet their centre exactly, where `<` and `<=` differ.
  std::vector<double> draw_around(const Landmark& landmark, const InputSpec& input, const Dims& dims) {
    const ElementType type = input.type->tensor.element;
    const Bounds allowed = input.range ? Bounds{input.range->least, input.range->most} : bounds_of_type(type);
    const double largest = float_range(type).value_or(FloatRange{0, 0x1p53}).largest;
    std::vector<double> values(*element_count(dims));
    for (size_t i = 0; i < values.size(); ++i) {
      const size_t at = broadcast_index(landmark, dims, i).value_or(engine_() % landmark.centres.size());
      const double width = is_integer(type) ? std::max(landmark.widths[at], 2.0) : landmark.widths[at];
      const double offset = engine_() % 4 == 0 ? 0 : width * (2 * fraction() - 1);
      values[i] = std::clamp(landmark.centres[at] + offset, -largest, largest);
      if (!is_integer(type)) continue;
      values[i] = std::clamp(std::round(values[i]), static_cast<double>(allowed.low),
                             static_cast<double>(allowed.high));
    }
    return values;
  }

  /// A length that a batch of sequences among the inputs can have.
  int64_t shortest_sequence() const {
    int64_t length = sizing_.extent;
    for (const auto& [name, dims] : sizing_.shapes) {
      if (dims.size() == 2 && dims[1] > 1) length = std::min(length, dims[1]);
    }
    return length;
  }

  TensorPtr draw_tensor(const InputSpec& input, const Dims& dims) {
    constexpr int64_t kMostElements = int64_t{1} << 31;
    const ElementType type = input.type->tensor.element;
    const int64_t count = element_count(dims).value_or(INT64_MAX);
    if (count > kMostElements) {
      fail(ErrorKind::kUnreadableInput, "the input '{}' is too large to draw. Use a smaller shape",
           input.name);
    }
    if (type == ElementType::kString) {
      constexpr std::array kWords{"the", "quick", "Brown", "fox", "1", "2.5", "jumps over"};
      std::vector<std::string> words(count);
      for (std::string& word : words) word = kWords.at(engine_() % kWords.size());
      return make_string_tensor(dims, std::move(words));
    }
    if (recipe_.landmark && *recipe_.landmark < input.landmarks.size())
      return pack(type, dims, draw_around(input.landmarks[*recipe_.landmark], input, dims));
    if (covers_declared_range(input)) return pack(type, dims, cover_declared_range(input, count));
    std::vector<double> values(count);
    if (recipe_.is_large && takes_large_values(input, dims)) {
      for (double& value : values) value = draw_large(type, is_image(dims));
      return pack(type, dims, values);
    }
    for (double& value : values) value = draw_number(input, type, count);
    if (is_floating(type) && recipe_.spread == Spread::kMixed && !input.is_mask()) add_outliers(values);
    const bool needs_zero =
        input.is_mask() ? recipe_.padding == Padding::kBehindMasks : type == ElementType::kBool;
    if (needs_zero && count > 1) {
      values.front() = 1;
      values.back() = 0;
    }
    if (takes_padding(recipe_.padding, input, dims))
      std::fill_n(values.begin(), input.is_mask() ? 1 : dims.back(), 0);
    return pack(type, dims, values);
  }

  const Sizing& sizing_;
  const Recipe& recipe_;
  std::mt19937_64 engine_;
};

}  // namespace

bool takes_large_values(const InputSpec& input, const Dims& dims) {
  if (!input.type || input.is_mask() || input.is_length() || input.range ||
      element_count(dims) < kFewestSamples)
    return false;
  const ElementType type = input.type->tensor.element;
  return float_range(type) || (is_integer(type) && bit_width(type) > 8);
}

bool takes_padding(Padding padding, const InputSpec& input, const Dims& dims) {
  if (!input.type || element_count(dims) < 2) return false;
  if (input.is_mask()) return padding == Padding::kBeforeMasks;
  return padding == Padding::kFirstRow && is_floating(input.type->tensor.element) && !input.is_divisor &&
         dims.size() > 1 && element_count(dims) >= kFewestSamples;
}

Feeds draw_feeds(const Interface& interface, const Sizing& sizing, const Recipe& recipe, Feeds given,
                 uint64_t seed) {
  Drawer drawer(sizing, recipe, seed);
  for (const InputSpec& input : interface.inputs) {
    if (given.contains(input.name) || !input.type) continue;
    if (const auto shape = sizing.shapes.find(input.name); shape != sizing.shapes.end()) {
      given[input.name] = drawer.draw(input, shape->second);
    } else if (const TensorPtr varied = input.default_value ? drawer.vary_default(input) : nullptr) {
      given[input.name] = {.tensor = varied};
    }
  }
  return given;
}

}  // namespace onnx_rewrite
