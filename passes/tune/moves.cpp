// Elements that several nodes move, one after the other, are moved by one.
#include <algorithm>
#include <map>
#include <unordered_map>

#include "analysis/shapes/shapes.h"
#include "analysis/walk.h"
#include "ops/split.h"
#include "passes/tune/rules.h"

namespace onnx_rewrite::tune {
namespace {

/// A copy is quick only if it takes at least so many elements at a time.
constexpr int64_t kShortestRun = 4;

/// A box that Splits and Slices have cut from `source`.
struct Tile {
  const Value* source = nullptr;
  std::map<int64_t, int64_t> offsets;  ///< On the axes that were cut.
};

/// Where the outputs of Splits begin. Each Split is read once, since it may have 100,000.
class SplitOffsets {
 public:
  struct Offset {
    int64_t axis;
    int64_t start;
  };

  std::optional<Offset> of(const Value& part, ShapeAnalysis& shapes) {
    if (!offsets_.contains(&part)) read(*part.producer(), shapes);
    return offsets_.at(&part);
  }

 private:
  void read(const Node& split, ShapeAnalysis& shapes) {
    for (const Value* part : split.outputs()) offsets_[part] = std::nullopt;
    const OrRefusal<SplitParts> parts = read_split_parts(split, shapes);
    const std::optional<int64_t> given = split.attribute_or<int64_t>("axis", 0);
    const auto axis = given ? axis_from_front(*given, *split.input(0), shapes) : std::nullopt;
    if (!axis || !parts || parts->kind != SplitParts::Kind::kKnown) return;
    int64_t start = 0;
    for (size_t i = 0; i < parts->sizes.size(); start += parts->sizes[i++])
      offsets_[split.output(i)] = Offset{*axis, start};
  }

  std::unordered_map<const Value*, std::optional<Offset>> offsets_;
};

/// Moves the tile up to the operand of the cut that makes its source. False if there is no such cut.
bool widen(Tile& tile, Context& context) {
  const Value& part = *tile.source;
  const Node* cut = part.producer();
  if (!cut || !cut->input(0)) return false;
  if (cut->is("Split")) {
    const auto offset = context.memory<SplitOffsets>().of(part, context.shapes);
    if (!offset) return false;
    tile.offsets[offset->axis] += offset->start;
  } else {
    const std::optional<Cuts> cuts = cut->is("Slice") ? read_cuts(*cut, context.shapes) : std::nullopt;
    const auto is_plain = [](const auto& entry) {
      return entry.second.step == 1 && entry.second.start >= 0 && entry.second.start < kLargeIndex;
    };
    if (!cuts || !std::ranges::all_of(*cuts, is_plain)) return false;
    for (const auto& [axis, along] : *cuts) tile.offsets[axis] += along.start;
  }
  tile.source = cut->input(0);
  return true;
}

/// Empty unless the inputs have one shape, and are cut from one tensor along the same axes.
std::vector<Tile> tiles_of(const Node& concat, Context& context) {
  constexpr int kMostCuts = 3;
  std::vector<Tile> tiles;
  for (const Value* input : concat.inputs()) {
    if (!input || !have_same_shape(*input, *concat.input(0), context.shapes)) return {};
    Tile& tile = tiles.emplace_back(input);
    for (int i = 0; i < kMostCuts && widen(tile, context); ++i) {
    }
    const auto axis = [](const auto& entry) { return entry.first; };
    if (tile.offsets.empty() || tile.source != tiles.front().source ||
        !std::ranges::equal(tile.offsets, tiles.front().offsets, {}, axis, axis))
      return {};
  }
  return tiles;
}

/// The cut axes, from the one along which the tiles advance most slowly. Empty unless they fill a grid in
/// order.
Dims grid_order(std::span<const Tile> tiles, const Value& part, ShapeAnalysis& shapes) {
  Dims order;
  int64_t stride = 1;
  std::vector<Tile> expected(tiles.size(), tiles.front());
  while (stride < std::ssize(tiles)) {
    const auto moved =
        std::ranges::find_if(tiles[stride].offsets, [](const auto& entry) { return entry.second != 0; });
    if (moved == tiles[stride].offsets.end() || std::ranges::count(order, moved->first) > 0) return {};
    const int64_t axis = moved->first;
    const int64_t size = shapes.static_dim(part, axis).value_or(0);
    const int64_t length = shapes.static_dim(*tiles.front().source, axis).value_or(0);
    if (size == 0 || length <= size || length % size != 0) return {};
    for (int64_t i = 0; i < std::ssize(tiles); ++i)
      expected[i].offsets[axis] = i / stride % (length / size) * size;
    order.insert(order.begin(), axis);
    stride *= length / size;
  }
  const bool is_grid = stride == std::ssize(tiles) && order.size() == tiles.front().offsets.size() &&
                       std::ranges::equal(tiles, expected, {}, &Tile::offsets, &Tile::offsets);
  return is_grid ? order : Dims();
}

int64_t least_elements_from(int64_t first_axis, const Value& value, ShapeAnalysis& shapes) {
  double count = 1;
  for (int64_t axis = first_axis; axis < shapes.rank(value); ++axis)
    count *= std::max(1.0, shapes.dim(value, axis).bounds().low);
  return static_cast<int64_t>(std::min<double>(count, kShortestRun));
}

}  // namespace

void tiles_to_transpose(Replacement& to) {
  constexpr size_t kFewestTiles = 16;
  const std::vector<Tile> tiles =
      to.node.inputs().size() >= kFewestTiles ? tiles_of(to.node, to.context) : std::vector<Tile>();
  const Dims cut_axes = tiles.empty() ? Dims() : grid_order(tiles, to.input(0), to.shapes);
  if (cut_axes.empty()) return;
  const Value& source = *tiles.front().source;
  const int64_t joined = to.from_front(to.attribute<int64_t>("axis"));
  const lower::Extents whole = to.extents(source);
  if (least_elements_from(std::max(joined, std::ranges::max(cut_axes)), to.input(0), to.shapes) <
          kShortestRun ||
      std::ranges::count(whole, false, &lower::Extent::is_static) > 1)
    return;
  lower::Extents grid;  // Each cut axis as the count of its tiles and their size.
  lower::Extents result = whole;
  Dims places;  // Of each axis of a tile in the grid.
  for (const int64_t axis : counting(to.rank(source))) {
    if (std::ranges::count(cut_axes, axis) > 0) {
      result[axis] = to.length(to.input(0), axis);
      grid.emplace_back(whole[axis].factor / result[axis].factor);
    }
    places.push_back(std::ssize(grid));
    grid.push_back(result[axis]);
  }
  Dims order = places;
  for (size_t i = 0; i < cut_axes.size(); ++i)
    order.insert(order.begin() + joined + static_cast<int64_t>(i), places[cut_axes[i]] - 1);
  result[joined] = result[joined] * std::ssize(tiles);
  to.give(to.reshape(to.transpose(to.reshape(&source, grid), order), result));
}

void drop_expand_before_matmul(Replacement& to) {
  for (const size_t side : {0, 1}) {
    const Node* expand = producer_if(to.node.input(side), "Expand");
    const Value* other = to.node.input(1 - side);
    if (!expand || !other) continue;
    const Value& source = *expand->input(0);
    const Value& expanded = *expand->output(0);
    const int64_t rank = to.shapes.rank(expanded).value_or(0);
    const auto has_axis = [&](const Value& value, int64_t axis) {
      return to.shapes.rank(value) >= -axis && to.shapes.same_dim(value, axis, expanded, axis);
    };
    // A MatMul broadcasts only the axes before its matrices.
    bool is_idle = has_axis(source, -1) && has_axis(source, -2) && to.shapes.rank(*other) >= 2;
    for (int64_t axis = -rank; axis < -2; ++axis) is_idle &= has_axis(source, axis) || has_axis(*other, axis);
    if (!is_idle) continue;
    NewNode product = to.copy();
    product.inputs[side] = &source;
    to.become(std::move(product));
    return;
  }
}

}  // namespace onnx_rewrite::tune
