// Where a value's channels are, and what is done to each.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "rewrite/pass.h"

namespace onnx_rewrite {

/// The most that a constant may grow when it has to be repeated for each channel.
inline constexpr uint64_t kMaxInflationBytes = uint64_t{1} << 20;

/// Counted from the end, as broadcasting does, so that it serves where the rank is not known.
struct ChannelAxis {
  int64_t count = 0;
  int64_t trailing = 0;  ///< How many axes follow it.
  std::optional<int64_t> rank;

  int64_t from_end() const { return -1 - trailing; }

  /// Whether an operator's `axis` is this one. Nothing if that depends on an unknown rank.
  std::optional<bool> is(int64_t axis) const;

  /// The shortest shape that broadcasts one number to each channel.
  Dims constant_dims() const;

  /// Whether a constant of this shape is the same at every position of a channel.
  bool is_uniform_in_channels(const Dims& dims) const;

  /// The extent of such a constant along this axis, and the number of its elements in one step there.
  int64_t extent_in(const Dims& dims) const;
  int64_t stride_in(const Dims& dims) const;
};

/// y = scale * x + shift, for each channel.
struct Affine {
  static Affine identity(size_t channels);

  void add_channel(double factor, double term, double cancelled_term = 0);

  bool scales() const;
  bool shifts() const;
  Affine followed_by(const Affine& next) const;
  Affine without_shift() const;

  std::vector<double> scale;
  std::vector<double> shift;
  /// The largest term that went into each shift, in the units of the result. Terms may have cancelled.
  std::vector<double> peak_shift;
  double largest_addend = 0;  ///< Among the constants that the steps add or subtract.
};

/// Why broadcasting `constant` against a value might give more axes or channels than the value has.
std::optional<Refusal> find_widening(const Value& constant, const Dims& dims, const ChannelAxis& channels);

/// The constant with an entry for each channel, where it had one for all.
OrRefusal<TensorPtr> repeat_for_channels(const TensorPtr& constant, const ChannelAxis& channels);

}  // namespace onnx_rewrite
