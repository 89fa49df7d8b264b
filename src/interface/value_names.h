// Finds the values that a user names.
#pragma once

#include <map>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "ir/model.h"

namespace onnx_rewrite {

/// The values of the main graph, by the names that they have when this is made.
class ValueNames {
 public:
  explicit ValueNames(const Model& model);

  /// Null if there is none.
  const Value* find(std::string_view name) const;
  /// The values that lists with commas name, each once. Throws a usage error that starts with `option`.
  std::vector<const Value*> resolve(std::span<const std::string> lists, std::string_view option) const;

 private:
  std::pair<const Value*, size_t> first_of(std::string_view list) const;
  [[noreturn]] void fail_name(std::string_view name, std::string_view option) const;

  const Model& model_;
  std::map<std::string_view, const Value*> values_;
};

/// Splits `NAME=REST` after one of `names`, at the last `=` that allows it. `:` may stand for `=`. Throws a
/// usage error that starts with `option` and says that there is no such `kind`.
std::pair<std::string, std::string> split_after_name(std::string_view text,
                                                     std::span<const std::string_view> names,
                                                     std::string_view option, std::string_view kind);

/// The few of `names` that come closest, as a sentence.
std::string near_names(std::string_view name, std::span<const std::string_view> names);

}  // namespace onnx_rewrite
