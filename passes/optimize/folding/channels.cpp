#include "passes/optimize/folding/channels.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "passes/optimize/folding/parameters.h"

namespace onnx_rewrite {

std::optional<bool> ChannelAxis::is(int64_t axis) const {
  if (axis < 0) return axis == from_end();
  return rank ? std::optional(axis - *rank == from_end()) : std::nullopt;
}

Dims ChannelAxis::constant_dims() const {
  Dims dims{count};
  dims.resize(trailing + 1, 1);
  return dims;
}

bool ChannelAxis::is_uniform_in_channels(const Dims& dims) const {
  return element_count(dims) == extent_in(dims);
}

int64_t ChannelAxis::extent_in(const Dims& dims) const {
  return std::ssize(dims) > trailing ? dims[std::ssize(dims) + from_end()] : 1;
}

int64_t ChannelAxis::stride_in(const Dims& dims) const {
  return *element_count(std::span(dims).last(std::min<size_t>(trailing, dims.size())));
}

Affine Affine::identity(size_t channels) {
  const std::vector<double> zeros(channels, 0);
  return {.scale = std::vector<double>(channels, 1), .shift = zeros, .peak_shift = zeros};
}

void Affine::add_channel(double factor, double term, double cancelled_term) {
  scale.push_back(factor);
  shift.push_back(term);
  peak_shift.push_back(std::max(std::abs(term), std::abs(cancelled_term)));
}

bool Affine::scales() const {
  return std::ranges::any_of(scale, [](double factor) { return factor != 1; });
}

bool Affine::shifts() const {
  return std::ranges::any_of(shift, [](double term) { return term != 0; });
}

Affine Affine::followed_by(const Affine& next) const {
  Affine both = next;
  for (size_t i = 0; i < scale.size(); ++i) {
    both.scale[i] *= scale[i];
    both.shift[i] += next.scale[i] * shift[i];
    both.peak_shift[i] = std::max(next.peak_shift[i], std::abs(next.scale[i]) * peak_shift[i]);
  }
  both.largest_addend = std::max(largest_addend, next.largest_addend);
  return both;
}

Affine Affine::without_shift() const {
  Affine scaling = identity(scale.size());
  scaling.scale = scale;
  return scaling;
}

std::optional<Refusal> find_widening(const Value& constant, const Dims& dims, const ChannelAxis& channels) {
  if (std::ssize(dims) > channels.rank.value_or(channels.trailing + 1)) {
    if (!channels.rank) {
      return decline("unknown-shape", "'{}' has {} axes, and the other operand is not known to have as many",
                     constant.name(), dims.size());
    }
    return decline("broadcasts-input", "'{}' of shape [{}] raises the rank from {}", constant.name(),
                   fmt::join(dims, ","), *channels.rank);
  }
  const int64_t extent = channels.extent_in(dims);
  if (extent == 1 || extent == channels.count) return std::nullopt;
  return decline("broadcasts-input", "'{}' has {} channels, and the other operand has {}", constant.name(),
                 extent, channels.count);
}

OrRefusal<TensorPtr> repeat_for_channels(const TensorPtr& constant, const ChannelAxis& channels) {
  if (channels.extent_in(constant->dims) == channels.count) return constant;
  const bool is_scalar = constant->element_count() == 1;  // It becomes no larger than a bias.
  if (!is_scalar && constant->byte_size() > kMaxInflationBytes / (channels.count - 1)) {
    return decline("constant-too-large",
                   "repeating the constant of shape [{}] for {} channels would add more than {} MiB",
                   fmt::join(constant->dims, ","), channels.count, kMaxInflationBytes >> 20);
  }
  Dims dims = constant->dims;
  while (std::ssize(dims) <= channels.trailing) dims.insert(dims.begin(), 1);
  dims[std::ssize(dims) + channels.from_end()] = channels.count;
  const std::vector<double> numbers = precise_numbers(*constant);
  const int64_t stride = channels.stride_in(dims);
  std::vector<double> repeated;
  for (auto part = numbers.begin(); part != numbers.end(); part += stride) {
    for (int64_t channel = 0; channel < channels.count; ++channel)
      repeated.insert(repeated.end(), part, part + stride);
  }
  return make_parameter(constant->type, std::move(dims), std::move(repeated), "constant");
}

}  // namespace onnx_rewrite
