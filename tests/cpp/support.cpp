#include "tests/cpp/support.h"

#include <onnxruntime_cxx_api.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <random>
#include <stdexcept>

#include "io/file/paths.h"
#include "io/file/temporary.h"
#include "io/save/splice.h"

namespace onnx_rewrite::tests {
namespace {

/// For a run without CTest. The runtime reads it as its first environment is made.
[[maybe_unused]] const int telemetry_off = ::setenv("ORT_DISABLE_TELEMETRY", "1", /*overwrite=*/1);

Ort::Session open_session(const std::string& model) {
  static const Ort::Env environment(ORT_LOGGING_LEVEL_ERROR);
  Ort::SessionOptions options;
  options.SetGraphOptimizationLevel(ORT_DISABLE_ALL).SetIntraOpNumThreads(1);
  options.AddConfigEntry("session.disable_prepacking", "1");
  return {environment, model.data(), model.size(), options};
}

Ort::Value random_input(const Ort::Session& session, size_t index, int64_t dynamic_size) {
  std::vector<int64_t> shape = session.GetInputTypeInfo(index).GetTensorTypeAndShapeInfo().GetShape();
  std::ranges::replace(shape, -1, dynamic_size);
  auto input =
      Ort::Value::CreateTensor<float>(Ort::AllocatorWithDefaultOptions(), shape.data(), shape.size());
  std::mt19937 engine(index);
  std::normal_distribution<float> normal;
  std::generate_n(input.GetTensorMutableData<float>(), element_count(shape).value(),
                  [&] { return normal(engine); });
  return input;
}

std::vector<const char*> c_strings(const std::vector<std::string>& names) {
  std::vector<const char*> pointers(names.size());
  std::ranges::transform(names, pointers.begin(), &std::string::c_str);
  return pointers;
}

Output output_of(const Ort::Value& value) {
  const Ort::TensorTypeAndShapeInfo info = value.GetTensorTypeAndShapeInfo();
  if (info.GetElementType() != ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT)
    throw std::logic_error("an output is not float");
  const auto* bits = value.GetTensorData<uint32_t>();
  return {info.GetShape(), {bits, bits + info.GetElementCount()}};
}

}  // namespace

LoadedModel model_from_text(std::string_view graph, int opset) {
  const TemporaryPath path(unused_path_in(temporary_folder()) += ".onnxtxt");
  std::ofstream(path.get()) << R"(<ir_version: 10, opset_import: ["local" : 1, "" : )" << opset << "]>"
                            << graph;
  return load_model(open_model(path.get()));
}

std::string numbered(std::string_view stem, int count, bool reversed) {
  std::string list;
  for (int i = 0; i < count; ++i) {
    list.append(i == 0 ? "" : ", ").append(stem).append(std::to_string(reversed ? count - 1 - i : i));
  }
  return list;
}

std::string operators_of(const Model& model) {
  std::string list;
  for (const Node& node : model.graph().nodes()) list.append(list.empty() ? "" : " ").append(node.op().name);
  return list;
}

std::string serialized(const LoadedModel& loaded) {
  const EncodedModel encoded = encode_model(*loaded.model, CheckDepth::kFull);
  if (const auto& fault = encoded.fault.get()) throw std::logic_error(*fault);
  const ByteChain chain = splice_inline(encoded);
  std::string bytes;
  for (const auto& [literal, payload] : chain.links())
    bytes += literal + (payload ? payload->read_all() : "");
  return bytes;
}

std::vector<Output> run(const std::string& model, int64_t dynamic_size) {
  Ort::Session session = open_session(model);
  const std::vector<std::string> input_names = session.GetInputNames();
  const std::vector<std::string> output_names = session.GetOutputNames();
  std::vector<Ort::Value> inputs;
  inputs.reserve(input_names.size());
  for (size_t i = 0; i < input_names.size(); ++i) inputs.push_back(random_input(session, i, dynamic_size));
  const std::vector<Ort::Value> values =
      session.Run(Ort::RunOptions(), c_strings(input_names).data(), inputs.data(), inputs.size(),
                  c_strings(output_names).data(), output_names.size());
  std::vector<Output> outputs(values.size());
  std::ranges::transform(values, outputs.begin(), output_of);
  return outputs;
}

}  // namespace onnx_rewrite::tests
