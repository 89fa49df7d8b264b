#pragma once

#include <absl/container/flat_hash_map.h>

#include <array>
#include <cstdint>
#include <memory>
#include <optional>

#include "ir/node.h"

namespace onnx_rewrite {

/// For a table about most values of a graph. Neighbours share a page, so a walk along a large graph stays in
/// the cache, where a hash map would miss it at every step. Entries never move.
template <typename T>
class ValueMap {
 public:
  /// Null if the value has no entry.
  const T* find(const Value& value) const {
    const auto page = pages_.find(value.id() / kPageSize);
    if (page == pages_.end()) return nullptr;
    const std::optional<T>& entry = (*page->second)[value.id() % kPageSize];
    return entry ? &*entry : nullptr;
  }

  void assign(const Value& value, T entry) {
    std::unique_ptr<Page>& page = pages_[value.id() / kPageSize];
    if (!page) page = std::make_unique_for_overwrite<Page>();
    (*page)[value.id() % kPageSize] = std::move(entry);
  }

 private:
  static constexpr size_t kPageSize = 64;
  using Page = std::array<std::optional<T>, kPageSize>;

  absl::flat_hash_map<uint64_t, std::unique_ptr<Page>> pages_;
};

}  // namespace onnx_rewrite
