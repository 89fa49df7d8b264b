#include "target/pin_hint.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <vector>

#include "analysis/constants/constants.h"
#include "analysis/shapes/shapes.h"

namespace onnx_rewrite {
namespace {

/// One `--dim` for each dynamic dimension if all have names, or else the whole shape.
std::vector<std::string> pins_for(const Declaration& input) {
  if (!input.type) return {};
  if (!input.type->shape) return {fmt::format("--input-shape {}:DIMS", input.value->name())};
  std::vector<std::string> by_name;
  std::vector<std::string> sizes;
  bool are_all_named = true;
  for (const StatedDim& dim : *input.type->shape) {
    sizes.push_back(dim.size ? std::to_string(*dim.size) : "N");
    if (dim.size) continue;
    are_all_named = are_all_named && is_symbol_name(dim.symbol);
    by_name.push_back(fmt::format("--dim {}=N", dim.symbol));
  }
  if (are_all_named) return by_name;
  return {fmt::format("--input-shape {}:{}", input.value->name(), fmt::join(sizes, ","))};
}

}  // namespace

std::string pin_hint(const Model& model) {
  constexpr size_t kMostListed = 6;
  std::vector<std::string> flags;
  for (const Declaration* input : open_inputs(model.graph())) {
    for (std::string& flag : pins_for(*input)) {
      if (std::ranges::count(flags, flag) > 0) continue;
      if (flags.size() == kMostListed) return fmt::format("{} ...", fmt::join(flags, " "));
      flags.push_back(std::move(flag));
    }
  }
  return fmt::format("{}", fmt::join(flags, " "));
}

}  // namespace onnx_rewrite
