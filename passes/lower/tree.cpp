#include "passes/lower/tree.h"

#include <algorithm>
#include <iterator>
#include <map>
#include <utility>

namespace onnx_rewrite {
namespace {

using Level = std::vector<Branch>;

Level leaves_of(size_t count) {
  Level level;
  for (size_t i = 0; i < count; ++i) level.push_back({i, i + 1});
  return level;
}

/// Groups neighbours from the front, at most `width` at a time, until `target` branches are left.
Level grouped(Level level, size_t width, size_t target) {
  Level above;
  size_t surplus = level.size() - target;
  for (auto first = level.begin(); first != level.end();) {
    const size_t count = std::min(width, surplus + 1);
    const auto last = first + static_cast<std::ptrdiff_t>(count);
    Branch parent{
        first->begin, std::prev(last)->end, {std::make_move_iterator(first), std::make_move_iterator(last)}};
    above.push_back(count == 1 ? std::move(parent.children.front()) : std::move(parent));
    surplus -= count - 1;
    first = last;
  }
  return above;
}

/// Finds the widths of an even tree's levels.
class Factorizer {
 public:
  struct Choice {
    size_t lowest_width = 0;  ///< Zero if there is no such tree.
    size_t node_count = 0;
  };

  explicit Factorizer(size_t width) : width_(width) {}

  Choice best(size_t leaves) {
    if (leaves <= width_) return {leaves, 1};
    if (const auto known = choices_.find(leaves); known != choices_.end()) return known->second;
    Choice choice;
    for (size_t factor = width_; factor >= 2; --factor) {
      if (leaves % factor != 0) continue;
      const Choice above = best(leaves / factor);
      const size_t node_count = above.node_count + leaves / factor;
      if (above.lowest_width != 0 && (choice.lowest_width == 0 || node_count < choice.node_count)) {
        choice = {factor, node_count};
      }
    }
    return choices_[leaves] = choice;
  }

 private:
  size_t width_;
  std::map<size_t, Choice> choices_;
};

}  // namespace

size_t Branch::node_count() const {
  size_t count = is_leaf() ? 0 : 1;
  for (const Branch& child : children) count += child.node_count();
  return count;
}

Branch smallest_tree(size_t leaves, size_t width) {
  // Only the lowest level is partial: it leaves a power of `width`, so that every node above is full.
  size_t target = 1;
  while (target * width < leaves) target *= width;
  Level level = leaves_of(leaves);
  for (; target > 0; target /= width) level = grouped(std::move(level), width, target);
  return std::move(level.front());
}

std::optional<Branch> even_tree(size_t leaves, size_t width) {
  Factorizer factorizer(width);
  Level level = leaves_of(leaves);
  while (level.size() > 1) {
    const size_t factor = factorizer.best(level.size()).lowest_width;
    if (factor == 0) return std::nullopt;
    const size_t target = level.size() / factor;
    level = grouped(std::move(level), factor, target);
  }
  return std::move(level.front());
}

}  // namespace onnx_rewrite
