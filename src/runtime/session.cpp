#include "runtime/session.h"

#include <fmt/format.h>

#include "runtime/ort_library.h"

namespace onnx_rewrite {
namespace {

using OwnedValue = OrtOwned<OrtValue>;

/// The runtime numbers the types as ONNX does up to here. It then puts float8e8m0 after the 2-bit types.
constexpr ElementType kLastSharedType = ElementType::kFloat4E2M1;
/// The headers of 1.24 have no name for it.
constexpr auto kRuntimeFloat8E8M0 = static_cast<ONNXTensorElementDataType>(26);

ONNXTensorElementDataType export_type(ElementType type) {
  if (type <= kLastSharedType) return static_cast<ONNXTensorElementDataType>(type);
  if (type == ElementType::kUint2) return ONNX_TENSOR_ELEMENT_DATA_TYPE_UINT2;
  if (type == ElementType::kInt2) return ONNX_TENSOR_ELEMENT_DATA_TYPE_INT2;
  if (type == ElementType::kFloat8E8M0) return kRuntimeFloat8E8M0;
  throw RuntimeFailure(fmt::format("it takes no {} tensors", type_name(type)));
}

ElementType import_type(ONNXTensorElementDataType type) {
  if (type == ONNX_TENSOR_ELEMENT_DATA_TYPE_UINT2) return ElementType::kUint2;
  if (type == ONNX_TENSOR_ELEMENT_DATA_TYPE_INT2) return ElementType::kInt2;
  if (type == kRuntimeFloat8E8M0) return ElementType::kFloat8E8M0;
  const auto shared = static_cast<ElementType>(type);
  return shared <= kLastSharedType ? shared : ElementType::kUndefined;
}

std::vector<const char*> c_strings(std::span<const std::string> texts) {
  std::vector<const char*> pointers;
  for (const std::string& text : texts) pointers.push_back(text.c_str());
  return pointers;
}

std::vector<const OrtValue*> borrowed(const std::vector<OwnedValue>& values) {
  std::vector<const OrtValue*> pointers;
  pointers.reserve(values.size());
  for (const OwnedValue& value : values) pointers.push_back(value.get());
  return pointers;
}

OwnedValue export_tensor(const OrtLibrary& ort, const Tensor& tensor) {
  OwnedValue value = ort.make(ort.api().ReleaseValue, &OrtApi::CreateTensorAsOrtValue, ort.allocator(),
                              tensor.dims.data(), tensor.dims.size(), export_type(tensor.type));
  if (tensor.type == ElementType::kString) {
    ort.call(&OrtApi::FillStringTensor, value.get(), c_strings(tensor.strings).data(), tensor.strings.size());
  } else if (!tensor.bytes || tensor.bytes->size() != raw_size(tensor.type, tensor.dims)) {
    throw RuntimeFailure(fmt::format("a {} tensor has an unknown layout", type_name(tensor.type)));
  } else if (tensor.bytes->size() > 0) {
    auto* data = static_cast<char*>(ort.get<void*>(&OrtApi::GetTensorMutableData, value.get()));
    tensor.bytes->read(0, {data, tensor.bytes->size()});
  }
  return value;
}

OwnedValue export_value(const OrtLibrary& ort, const RunValue& value) {
  if (value.kind == RunValue::Kind::kTensor) return export_tensor(ort, *value.tensor);
  std::vector<OwnedValue> items;
  items.reserve(value.items.size());
  for (const RunValue& item : value.items) items.push_back(export_value(ort, item));
  return ort.make(ort.api().ReleaseValue, &OrtApi::CreateValue, borrowed(items).data(), items.size(),
                  value.kind == RunValue::Kind::kMap ? ONNX_TYPE_MAP : ONNX_TYPE_SEQUENCE);
}

std::vector<std::string> import_strings(const OrtLibrary& ort, const OrtValue* value, size_t count) {
  std::vector<std::string> strings(count);
  for (size_t i = 0; i < count; ++i) {
    strings[i].resize(ort.get<size_t>(&OrtApi::GetStringTensorElementLength, value, i));
    ort.call(&OrtApi::GetStringTensorElement, value, strings[i].size(), i, strings[i].data());
  }
  return strings;
}

TensorPtr import_tensor(const OrtLibrary& ort, OrtValue* value) {
  const auto info = ort.make(ort.api().ReleaseTensorTypeAndShapeInfo, &OrtApi::GetTensorTypeAndShape, value);
  const auto type =
      import_type(ort.get<ONNXTensorElementDataType>(&OrtApi::GetTensorElementType, info.get()));
  Dims dims(ort.get<size_t>(&OrtApi::GetDimensionsCount, info.get()));
  ort.call(&OrtApi::GetDimensions, info.get(), dims.data(), dims.size());
  if (type == ElementType::kString) {
    return make_string_tensor(dims, import_strings(ort, value, element_count(dims).value_or(0)));
  }
  const std::optional<uint64_t> size = raw_size(type, dims);
  if (!size) throw RuntimeFailure("an output has an unknown element type");
  if (*size == 0) return make_tensor(type, dims, "");
  const auto* data = static_cast<const char*>(ort.get<void*>(&OrtApi::GetTensorMutableData, value));
  return make_tensor(type, dims, std::string(data, *size));
}

RunValue import_value(const OrtLibrary& ort, OrtValue* value) {
  if (!value || ort.get<int>(&OrtApi::HasValue, value) == 0) return {.kind = RunValue::Kind::kAbsent};
  const auto type = ort.get<ONNXType>(&OrtApi::GetValueType, value);
  if (type == ONNX_TYPE_TENSOR) return {.tensor = import_tensor(ort, value)};
  if (type != ONNX_TYPE_SEQUENCE && type != ONNX_TYPE_MAP) {
    throw RuntimeFailure("an output is neither a dense tensor, a sequence nor a map");
  }
  RunValue container{.kind = type == ONNX_TYPE_MAP ? RunValue::Kind::kMap : RunValue::Kind::kSequence};
  const auto count = static_cast<int>(ort.get<size_t>(&OrtApi::GetValueCount, value));
  for (int i = 0; i < count; ++i) {
    const OwnedValue item = ort.make(ort.api().ReleaseValue, &OrtApi::GetValue, value, i, ort.allocator());
    container.items.push_back(import_value(ort, item.get()));
  }
  return container;
}

}  // namespace

Session Session::from_file(const Runtime& runtime, const std::filesystem::path& path, Optimizer optimizer) {
  const OrtLibrary& ort = *runtime.library_;
  const auto options =
      ort.make(ort.api().ReleaseSessionOptions, &OrtApi::CloneSessionOptions, ort.session_options());
  if (optimizer == Optimizer::kWithoutFolding) {
    ort.call(&OrtApi::AddSessionConfigEntry, options.get(), "optimization.disable_specified_optimizers",
             "ConstantFolding");
  }
  if (optimizer == Optimizer::kWithPrepacking)
    ort.call(&OrtApi::AddSessionConfigEntry, options.get(), "session.disable_prepacking", "0");
  if (optimizer != Optimizer::kOff)
    ort.call(&OrtApi::SetSessionGraphOptimizationLevel, options.get(), ORT_ENABLE_ALL);
  return {runtime.library_, ort.make(ort.api().ReleaseSession, &OrtApi::CreateSession, ort.environment(),
                                     path.c_str(), options.get())};
}

Session Session::from_memory(const Runtime& runtime, std::string_view model) {
  const OrtLibrary& ort = *runtime.library_;
  return {runtime.library_, ort.make(ort.api().ReleaseSession, &OrtApi::CreateSessionFromArray,
                                     ort.environment(), model.data(), model.size(), ort.session_options())};
}

std::vector<RunValue> Session::run(const Feeds& feeds, std::span<const std::string> output_names) const {
  const OrtLibrary& ort = *library_;
  std::vector<const char*> input_names;
  std::vector<OwnedValue> inputs;
  for (const auto& [name, value] : feeds) {
    if (value.kind == RunValue::Kind::kAbsent) continue;
    input_names.push_back(name.c_str());
    inputs.push_back(export_value(ort, value));
  }
  std::vector<OrtValue*> answers(output_names.size());
  ort.call(&OrtApi::Run, session_.get(), nullptr, input_names.data(), borrowed(inputs).data(), inputs.size(),
           c_strings(output_names).data(), answers.size(), answers.data());
  inputs.clear();  // Before the outputs are copied.

  std::vector<OwnedValue> owned;
  owned.reserve(answers.size());
  for (OrtValue* answer : answers) owned.emplace_back(answer, ort.api().ReleaseValue);
  std::vector<RunValue> outputs;
  outputs.reserve(owned.size());
  for (const OwnedValue& value : owned) outputs.push_back(import_value(ort, value.get()));
  return outputs;
}

}  // namespace onnx_rewrite
