// Slices that take everything, and runs of Slices.
//
//   y = x[2:][:, 1:][:3]   =>   y = x[2:5, 1:]
#include <algorithm>
#include <utility>
#include <vector>

#include "analysis/operators/axes.h"
#include "analysis/shapes/shapes.h"
#include "ops/slice.h"
#include "passes/optimize/simplify/rules.h"
#include "rewrite/builder.h"

namespace onnx_rewrite::simplify_rules {
namespace {

bool is_small(int64_t index) { return index > -kLargeIndex && index < kLargeIndex; }

/// The elements that a cut takes of an axis of known length.
struct Selection {
  int64_t first;
  int64_t count;
};

std::optional<Selection> selection_of(const Cut& cut, int64_t length) {
  // Backwards to an open end, ONNX Runtime takes everything and the specification nothing.
  if (!is_small(length) || (cut.step < 0 && cut.end >= kLargeIndex)) return std::nullopt;
  if (length == 0) return Selection{0, 0};
  const int64_t back = cut.step < 0 ? 1 : 0;
  const int64_t first = std::clamp<int64_t>(cut.start < 0 ? cut.start + length : cut.start, 0, length - back);
  const int64_t end = std::clamp(cut.end < 0 ? cut.end + length : cut.end, -back, length - back);
  const int64_t distance = std::max<int64_t>(cut.step < 0 ? first - end : end - first, 0);
  const int64_t stride = std::abs(cut.step);
  return Selection{first, (distance + stride - 1) / stride};
}

std::optional<Cut> compose_at_length(const Cut& first, const Cut& second, int64_t length) {
  const std::optional<Selection> outer = selection_of(first, length);
  const std::optional<Selection> inner = outer ? selection_of(second, outer->count) : std::nullopt;
  if (!inner) return std::nullopt;
  if (inner->count == 0) return Cut{0, 0, 1};
  const int64_t start = outer->first + inner->first * first.step;
  const int64_t step = inner->count == 1 ? 1 : first.step * second.step;
  const int64_t end = start + (inner->count - 1) * step + (step > 0 ? 1 : -1);
  return Cut{start, end < 0 ? -length - 1 : end, step};
}

std::optional<Cut> compose_at_any_length(const Cut& first, const Cut& second) {
  const auto is_plain = [](const Cut& cut) {
    return cut.step > 0 && cut.start >= 0 && is_small(cut.start) &&
           (is_small(cut.end) || cut.end == kOpenEnd);
  };
  if (!is_plain(first) || !is_plain(second)) return std::nullopt;
  Cut both{first.start + second.start * first.step, first.end, first.step * second.step};
  if (second.end != kOpenEnd) {
    if (second.end >= 0 && first.end >= 0) {
      both.end = std::min(first.end, first.start + second.end * first.step);
    } else if (second.end < 0 && first.step == 1 && (first.end < 0 || first.end == kOpenEnd)) {
      both.end = std::min<int64_t>(first.end, 0) + second.end;
    } else {
      return std::nullopt;
    }
  }
  return is_plain(both) && is_small(both.step) ? std::optional(both) : std::nullopt;
}

std::optional<Cut> compose(const Cut& first, const Cut& second, std::optional<int64_t> length) {
  if (!is_small(first.step) || !is_small(second.step)) return std::nullopt;
  return length ? compose_at_length(first, second, *length) : compose_at_any_length(first, second);
}

/// Backwards, a Slice may keep the shape and still reverse the elements.
bool keeps_order(const Node& slice, const std::optional<Cuts>& cuts, ShapeAnalysis& shapes) {
  if (cuts) {
    return std::ranges::all_of(*cuts, [&](const auto& entry) {
      return entry.second.step > 0 || shapes.static_dim(*slice.input(0), entry.first) == 1;
    });
  }
  const auto steps = listed_integers(slice, "steps", 4);
  return steps && std::ranges::all_of(*steps, [](int64_t step) { return step > 0; });
}

/// Whether it and other Slices of its input cut one axis into parts. ONNX Runtime makes one Split of those.
bool is_part_of_split(const Node& slice, ShapeAnalysis& shapes) {
  constexpr size_t kMostReaders = 64;
  const Value& whole = *slice.input(0);
  const std::optional<Cuts> own =
      whole.uses().size() <= kMostReaders ? read_cuts(slice, shapes) : std::nullopt;
  const std::optional<int64_t> length =
      own && own->size() == 1 ? shapes.static_dim(whole, own->begin()->first) : std::nullopt;
  if (!length) return false;
  const int64_t axis = own->begin()->first;
  std::vector<Selection> parts;
  for (const Use& use : whole.uses()) {
    const auto cuts = use.node && use.node->is("Slice") ? read_cuts(*use.node, shapes) : std::nullopt;
    if (!cuts || cuts->size() != 1 || !cuts->contains(axis) || cuts->at(axis).step != 1) continue;
    if (const auto part = selection_of(cuts->at(axis), *length)) parts.push_back(*part);
  }
  std::ranges::sort(parts, {}, &Selection::first);
  int64_t end = 0;
  for (const Selection& part : parts) {
    if (part.count == 0 || part.first != std::exchange(end, part.first + part.count)) return false;
  }
  return parts.size() > 1 && end == length;
}

}  // namespace

Outcome drop_whole_slice(const Node& node, Context& context) {
  const std::optional<Cuts> cuts = read_cuts(node, context.shapes);
  const bool is_open =
      cuts && std::ranges::all_of(*cuts, [](const auto& entry) { return entry.second == Cut(); });
  const bool takes_all = is_open || (keeps_order(node, cuts, context.shapes) &&
                                     have_same_shape(*node.input(0), *node.output(0), context.shapes));
  if (!takes_all) return kNotACandidate;
  return bypass(node, *node.input(0));
}

Outcome merge_slices(const Node& node, Context& context) {
  const Node* earlier = producer_if(node.input(0), "Slice");
  if (!earlier) return kNotACandidate;
  const Value& source = *earlier->input(0);
  std::optional<Cuts> cuts = read_cuts(*earlier, context.shapes);
  const std::optional<Cuts> later = read_cuts(node, context.shapes);
  if (!cuts || !later) {
    return decline("dynamic-slice", "what it or the Slice '{}' before it takes is known only at run time",
                   earlier->label());
  }
  if (!context.options.target && is_part_of_split(node, context.shapes))
    return decline("idiom", "it is one of several Slices that runtimes fuse into a Split");
  for (const auto& [axis, cut] : *later) {
    const auto [entry, is_new] = cuts->emplace(axis, cut);
    if (is_new) continue;
    const std::optional<Cut> both = compose(entry->second, cut, context.shapes.static_dim(source, axis));
    if (!both) {
      return decline("dynamic-slice", "no one Slice is known to take what it and '{}' take of axis {}",
                     earlier->label(), axis);
    }
    entry->second = *both;
  }
  Builder builder(node);
  return replace_with(builder, slice_node(builder, &source, *cuts), merged_with(*earlier));
}

}  // namespace onnx_rewrite::simplify_rules
