#include "cli/verify_flags.h"

#include "options/values.h"

namespace onnx_rewrite::cli {

void VerifyFlags::declare_options(Parser& parser) {
  const auto declare = [&](const std::string& name, const std::string& placeholder,
                           const Parser::Handler& handler, const std::string& help) {
    const auto handle = [this, name, handler](const std::string& text) {
      handler(text);
      given_option_ = name;
    };
    parser.option(name, placeholder, handle, help);
  };
  declare(
      "--test-shape", "NAME:1,3,64,64",
      [this](const std::string& text) {
        for (const NamedShape& shape : parse_named_shapes(text)) options_.shapes[shape.name] = shape.dims;
      },
      "The shape at which to test an input, written as for --input-shape; repeatable");
  declare(
      "--test-data", "PATH", [this](const std::string& text) { options_.data.emplace_back(text); },
      "Inputs to test on: INPUT.npy, a folder of those, or ONNX's test_data_set folders; repeatable");
  declare(
      "--seed", "N", [this](const std::string& text) { options_.seed = parse_integer(text, 0); },
      "Of the generated inputs (default 0)");
  declare(
      "--atol", "X", [this](const std::string& text) { options_.atol = parse_tolerance(text); },
      "The absolute error to allow");
  declare(
      "--rtol", "X", [this](const std::string& text) { options_.rtol = parse_tolerance(text); },
      "The error to allow on top of that, as a share of the original's value");
  parser.option(
      "--ort-library", "PATH", [this](const std::string& text) { runtime_.library = text; },
      "Another libonnxruntime.so");
  parser.option(
      "--custom-ops", "PATH", [this](const std::string& text) { runtime_.custom_ops.emplace_back(text); },
      "A library of custom operators for ONNX Runtime; repeatable");
}

}  // namespace onnx_rewrite::cli
