#include "verify/inputs/sizes.h"

#include <algorithm>
#include <array>
#include <set>
#include <span>

namespace onnx_rewrite {
namespace {

/// What networks for images, text and audio commonly take.
constexpr auto kExtents = std::to_array<int64_t>({32, 64, 48, 128, 224, 256, 512, 1024, 16000, 8, 3, 2, 1});

/// Which dynamic dimensions grow. The others get the size of the batch.
enum class Layout {
  kApart,      ///< As the next, and inputs that name their sizes differently get different ones.
  kUneven,     ///< All but the first axis, and not all alike, so that mixing up two axes shows.
  kEven,       ///< All but the first axis.
  kEmptyPast,  ///< The same, with nothing in a decoder's cache.
  kLastAxis,   ///< Only the last axis.
  kAll,
};

class ShapeFiller {
 public:
  ShapeFiller(const Interface& interface, const InputShapes& given, Layout layout, Sizing sizing)
      : interface_(interface), given_(given), layout_(layout), sizing_(std::move(sizing)) {}

  Sizing fill() && {
    for (const InputSpec& input : interface_.inputs) bind_known_symbols(input);
    for (const InputSpec& input : interface_.inputs) {
      if (given_.contains(input.name)) {
        sizing_.shapes[input.name] = with_free_sizes_filled(input, given_.at(input.name));
      } else if (input.type && !input.has_default) {
        sizing_.shapes[input.name] = shape_of(input);
      }
    }
    return std::move(sizing_);
  }

 private:
  void bind_known_symbols(const InputSpec& input) {
    if (!input.type || !input.type->tensor.shape) return;
    const std::vector<StatedDim>& shape = *input.type->tensor.shape;
    const auto given = given_.find(input.name);
    const Dims* known = input.default_value ? &input.default_value->dims : nullptr;
    if (given != given_.end()) known = &given->second;
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      const bool is_known = known && axis < known->size() && (*known)[axis] >= 0;
      const std::optional<int64_t> size = is_known ? (*known)[axis] : shape[axis].size;
      if (size && !shape[axis].symbol.empty()) symbols_.try_emplace(shape[axis].symbol, *size);
      has_past_ = has_past_ || mentions(shape[axis].symbol, "past");
    }
  }

  Dims with_free_sizes_filled(const InputSpec& input, Dims dims) {
    if (std::ranges::count(dims, -1) == 0) return dims;
    const Dims usual = input.type && input.type->tensor.shape ? shape_of(input) : Dims();
    for (size_t axis = 0; axis < dims.size(); ++axis) {
      if (dims[axis] < 0) dims[axis] = usual.empty() ? free_size(input, "", axis, dims.size()) : usual[axis];
    }
    return dims;
  }

  Dims shape_of(const InputSpec& input) {
    if (!input.type->tensor.shape) return input.choices.empty() ? Dims{sizing_.extent} : Dims{};
    const std::vector<StatedDim>& shape = *input.type->tensor.shape;
    const size_t symbols_before = symbols_.size();
    Dims dims;
    for (const StatedDim& dim : shape) {
      int64_t size = dim.size.value_or(free_size(input, dim.symbol, dims.size(), shape.size()));
      const bool is_named = !dim.symbol.empty() && dim.symbol != "?";
      if (!dim.size && is_named) size = symbols_.try_emplace(dim.symbol, size).first->second;
      dims.push_back(size);
    }
    if (layout_ == Layout::kApart && !has_past_ && symbols_.size() > symbols_before) ++offset_;
    return dims;
  }

  int64_t free_size(const InputSpec& input, std::string_view symbol, size_t axis, size_t rank) const {
    const int64_t extent = sizing_.extent;
    const bool is_last = axis + 1 == rank;
    if (layout_ == Layout::kAll) return extent;
    const bool is_batch = mentions(symbol, "batch") || (axis == 0 && (rank > 1 || input.is_length()));
    if (is_batch || (layout_ == Layout::kLastAxis && !is_last)) return sizing_.batch;
    // A decoder's mask covers its cache and its new tokens.
    const int64_t past = layout_ == Layout::kEmptyPast ? 0 : extent;
    if (has_past_ && (mentions(symbol, "total") || mentions(symbol, "+"))) return past + extent;
    if (mentions(symbol, "past") || mentions(input.name, "past")) return past;
    const bool is_uneven = layout_ == Layout::kApart || layout_ == Layout::kUneven;
    const bool is_named = !symbol.empty() && symbol != "?";
    return (is_uneven && is_last && rank > 2 ? 2 * extent : extent) + (is_named ? offset_ : 0);
  }

  const Interface& interface_;
  const InputShapes& given_;
  Layout layout_;
  Sizing sizing_;
  std::map<std::string, int64_t> symbols_;
  int64_t offset_ = 0;
  bool has_past_ = false;
};

class SizingList {
 public:
  SizingList(const Interface& interface, const InputShapes& given)
      : interface_(interface), given_(given), most_elements_(limit()) {}

  void exclude(const Sizing& sizing) { seen_.insert(sizing.shapes); }

  void add(int64_t batch, int64_t extent, std::initializer_list<Layout> layouts) {
    for (const Layout layout : layouts) {
      Sizing sizing = ShapeFiller(interface_, given_, layout, {batch, extent}).fill();
      if (total_elements(sizing.shapes) > most_elements_ || !seen_.insert(sizing.shapes).second) continue;
      sizings_.push_back(std::move(sizing));
    }
  }

  std::vector<Sizing> take() { return std::move(sizings_); }

 private:
  /// A guess may not be much larger than the smallest inputs that there could be.
  double limit() const {
    constexpr double kAlwaysAffordable = 1 << 22;
    constexpr double kMostGrowth = 64;
    const Sizing smallest = ShapeFiller(interface_, given_, Layout::kAll, {1, 1}).fill();
    const double least = total_elements(smallest.shapes);
    return std::max({kAlwaysAffordable, std::min(kMostGrowth * least, 8 * kAlwaysAffordable), 4 * least});
  }

  const Interface& interface_;
  const InputShapes& given_;
  double most_elements_;
  std::set<InputShapes> seen_;
  std::vector<Sizing> sizings_;
};

std::vector<int64_t> extents_for(const Interface& interface) {
  std::vector<int64_t> extents(kExtents.begin(), kExtents.end());
  extents.insert(extents.begin() + 2, interface.suggested_sizes.begin(), interface.suggested_sizes.end());
  return extents;
}

}  // namespace

double total_elements(const InputShapes& shapes) {
  double total = 0;
  for (const auto& [name, dims] : shapes)
    total += static_cast<double>(element_count(dims).value_or(INT64_MAX));
  return total;
}

bool is_smaller(const Sizing& a, const Sizing& b) {
  return total_elements(a.shapes) < total_elements(b.shapes);
}

std::vector<Sizing> first_sizings(const Interface& interface, const InputShapes& given) {
  using enum Layout;
  SizingList list(interface, given);
  for (const int64_t extent : extents_for(interface)) list.add(1, extent, {kEven, kEmptyPast, kLastAxis});
  for (const int64_t extent : extents_for(interface)) list.add(1, extent, {kAll});
  return list.take();
}

std::vector<Sizing> second_sizings(const Interface& interface, const InputShapes& given,
                                   const Sizing& first) {
  using enum Layout;
  SizingList list(interface, given);
  list.exclude(first);
  // An odd size shows faults in padding and strides that a power of two hides.
  const int64_t extent = first.extent;
  const int64_t nearby = extent + std::min<int64_t>(5, (extent / 4) + 1);
  for (const int64_t batch : {2, 1}) {
    for (const int64_t other : {nearby, 2 * extent, extent}) {
      list.add(batch, other, {kApart, kUneven, kEven, kEmptyPast, kLastAxis});
    }
  }
  for (const int64_t other : {nearby, 2 * extent}) list.add(1, other, {kAll});
  return list.take();
}

std::vector<Sizing> long_sizings(const Interface& interface, const InputShapes& given, const Sizing& first) {
  using enum Layout;
  constexpr double kMostGrowth = 20;  // One axis grows, and no image.
  SizingList list(interface, given);
  list.exclude(first);
  for (const int64_t extent : {400, 100}) {
    if (extent > first.extent) list.add(1, extent, {kEven, kEmptyPast, kAll});
  }
  std::vector<Sizing> sizings = list.take();
  std::erase_if(sizings, [&](const Sizing& sizing) {
    return total_elements(sizing.shapes) > kMostGrowth * total_elements(first.shapes);
  });
  return sizings;
}

}  // namespace onnx_rewrite
