#pragma once

#include <numeric>
#include <vector>

namespace onnx_rewrite {

class DisjointSets {
 public:
  explicit DisjointSets(size_t count) : parents_(count) { std::iota(parents_.begin(), parents_.end(), 0); }

  size_t root(size_t item) {
    while (parents_[item] != item) item = parents_[item] = parents_[parents_[item]];
    return item;
  }

  void join(size_t a, size_t b) {
    const size_t joined = root(b);
    parents_[root(a)] = joined;
  }

 private:
  std::vector<size_t> parents_;
};

}  // namespace onnx_rewrite
