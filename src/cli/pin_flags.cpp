#include "cli/pin_flags.h"

#include <absl/strings/ascii.h>

#include "cli/values.h"
#include "fail.h"

namespace onnx_rewrite::cli {
namespace {

std::pair<std::string, int64_t> parse_named_size(std::string_view text) {
  const size_t separator = text.find_last_of("=:");
  const std::string_view name = absl::StripAsciiWhitespace(text.substr(0, separator));
  if (separator == std::string_view::npos || name.empty())
    fail(ErrorKind::kUsage, "'{}' is not of the form NAME=1", text);
  return {std::string(name), parse_integer(text.substr(separator + 1), 0)};
}

}  // namespace

void declare_pin_options(Parser& parser, Pins& pins) {
  parser.start_group("Input sizes");
  const auto add_shape = [&pins](const std::string& text) {
    NamedShape shape = parse_named_shape(text);
    pins.input_shapes.emplace_back(std::move(shape.name), std::move(shape.dims));
  };
  parser.option("--input-shape", "NAME:DIMS", add_shape,
                "Fix an input's shape, as in x:1,3,224,224; repeatable");
  parser.option(
      "--dim", "NAME=N", [&pins](const std::string& text) { pins.symbols.push_back(parse_named_size(text)); },
      "Fix a named dimension of the inputs; repeatable");
}

}  // namespace onnx_rewrite::cli
