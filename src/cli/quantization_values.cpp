#include "cli/quantization_values.h"

#include <absl/strings/ascii.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>

#include "analysis/quantization/stored_numbers.h"
#include "cli/values.h"
#include "fail.h"

namespace onnx_rewrite::cli {
namespace {

[[noreturn]] void fail_storage_type(std::string_view name) {
  fail(ErrorKind::kUsage, "'{}' is no quantized type. Name all, float8, or any of {}", name,
       fmt::join(storage_types() | std::views::transform(type_name), ", "));
}

}  // namespace

std::set<ElementType> parse_storage_types(std::string_view typed) {
  const std::string text = absl::AsciiStrToLower(typed);
  std::set<ElementType> types;
  for (const std::string_view name : parse_list(text)) {
    const auto is_named = [&](ElementType type) {
      return name == "all" || name == type_name(type) ||
             (name == "float8" && type_name(type).starts_with(name));
    };
    if (std::ranges::none_of(storage_types(), is_named)) fail_storage_type(name);
    std::ranges::copy_if(storage_types(), std::inserter(types, types.end()), is_named);
  }
  if (types.empty()) fail_storage_type(text);
  return types;
}

QdqClip parse_qdq_clip(std::string_view typed) {
  const std::string text = absl::AsciiStrToLower(typed);
  if (text == "auto") return QdqClip::kAuto;
  if (text == "none") return QdqClip::kNone;
  if (text == "inputs") return QdqClip::kInputs;
  if (text == "safe") return QdqClip::kSafe;
  if (text == "all") return QdqClip::kAll;
  fail(ErrorKind::kUsage, "'{}' is not one of auto, none, inputs, safe and all", text);
}

}  // namespace onnx_rewrite::cli
