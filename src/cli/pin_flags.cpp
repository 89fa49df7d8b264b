#include "cli/pin_flags.h"

#include <string>
#include <utility>

#include "options/values.h"

namespace onnx_rewrite::cli {

void declare_pin_options(Parser& parser, Pins& pins) {
  const auto add_shapes = [&pins](const std::string& text) {
    for (NamedShape& shape : parse_named_shapes(text))
      pins.input_shapes.emplace_back(std::move(shape.name), std::move(shape.dims));
  };
  const auto add_sizes = [&pins](const std::string& text) {
    for (auto& size : parse_named_sizes(text)) pins.symbols.push_back(std::move(size));
  };
  parser.start_group("Input sizes");
  parser.option("--input-shape", "NAME:DIMS", add_shapes,
                "Fix an input's shape, as in x:1,3,224,224, or 1x3x224x224 for the only input; -1 leaves a "
                "size as it is; repeatable");
  parser.option("--dim", "NAME=N", add_sizes,
                "Fix named dimensions of the inputs, as in N=1,H=2; repeatable");
}

}  // namespace onnx_rewrite::cli
