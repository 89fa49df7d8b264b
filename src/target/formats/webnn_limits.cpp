#include "target/formats/webnn_limits.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>
#include <utility>

#include "fail.h"

namespace onnx_rewrite {
namespace {

using nlohmann::json;

/// The WebNN operation that gets a node's data, where that is not its name with a small first letter.
/// An empty one stands for several, whose limits say little about the node's own operands.
std::string webnn_operation(const std::string& op) {
  static const std::map<std::string_view, std::string_view> names{{"And", "logicalAnd"},
                                                                  {"AveragePool", "averagePool2d"},
                                                                  {"Clip", "clamp"},
                                                                  {"Conv", "conv2d"},
                                                                  {"ConvInteger", ""},
                                                                  {"ConvTranspose", "convTranspose2d"},
                                                                  {"CumSum", "cumulativeSum"},
                                                                  {"DepthToSpace", "reshape"},
                                                                  {"Dropout", "identity"},
                                                                  {"DynamicQuantizeLinear", ""},
                                                                  {"Einsum", ""},
                                                                  {"Flatten", "reshape"},
                                                                  {"GRU", "gru"},
                                                                  {"GlobalAveragePool", "averagePool2d"},
                                                                  {"GlobalLpPool", "l2Pool2d"},
                                                                  {"GlobalMaxPool", "maxPool2d"},
                                                                  {"GroupNormalization", ""},
                                                                  {"IsInf", "isInfinite"},
                                                                  {"LRN", ""},
                                                                  {"LSTM", "lstm"},
                                                                  {"Less", "lesser"},
                                                                  {"LessOrEqual", "lesserOrEqual"},
                                                                  {"LpNormalization", ""},
                                                                  {"LpPool", "l2Pool2d"},
                                                                  {"MatMul", "matmul"},
                                                                  {"MatMulInteger", ""},
                                                                  {"MaxPool", "maxPool2d"},
                                                                  {"Not", "logicalNot"},
                                                                  {"Or", "logicalOr"},
                                                                  {"PRelu", "prelu"},
                                                                  {"ReduceProd", "reduceProduct"},
                                                                  {"Resize", "resample2d"},
                                                                  {"RotaryEmbedding", ""},
                                                                  {"Round", "roundEven"},
                                                                  {"Shape", ""},
                                                                  {"SimplifiedLayerNormalization", ""},
                                                                  {"Squeeze", "reshape"},
                                                                  {"Trilu", "triangular"},
                                                                  {"Unsqueeze", "reshape"},
                                                                  {"Xor", "logicalXor"}};
  if (const auto found = names.find(op); found != names.end()) return std::string(found->second);
  if (op.find('.') != std::string::npos) return "";
  return absl::AsciiStrToLower(op.substr(0, 1)) + op.substr(1);
}

/// ONNX Runtime reshapes the data of these to the rank that WebNN wants.
bool is_reshaped_first(std::string_view op) {
  return op == "Conv" || op == "ConvTranspose" || op == "MatMul" || op == "InstanceNormalization";
}

class DeviceReader {
 public:
  DeviceReader(const json& limits, std::string file)
      : limits_(limits),
        file_(std::move(file)),
        basis_{.source = Source{"opSupportLimits()", file_, false}} {}

  void fit(Profile& profile) const {
    if (!limits_.contains("input") || !limits_.contains("constant")) {
      fail(ErrorKind::kUsage,
           "{}: it lacks the key 'input' or 'constant', so it is not what WebNN's opSupportLimits() returns. "
           "Any "
           "other profile is TOML, like the one that 'onnx-rewrite targets webnn' prints",
           file_);
    }
    profile.limits.types = {types_of(limits_["input"], "input"), basis_};
    if (has_int64()) profile.limits.int64_as_int32.reset();
    if (limits_["input"].contains("rankRange"))
      profile.limits.max_rank = {number(limits_["input"]["rankRange"], "max", "input.rankRange.max"), basis_};
    if (limits_.contains("maxTensorByteLength")) {
      profile.limits.max_tensor_bytes = {number(limits_, "maxTensorByteLength", "maxTensorByteLength"),
                                         {Severity::kFails, basis_.source}};
    }
    for (auto& [op, facts] : profile.operators) {
      const std::string operation = webnn_operation(op);
      if (!operation.empty()) fit_operator(op, operation, facts);
    }
  }

 private:
  bool has_int64() const {
    const json names = limits_["input"].is_object() ? limits_["input"].value("dataTypes", json()) : json();
    return names.is_array() && std::ranges::count(names, json("int64")) > 0;
  }

  [[noreturn]] void reject(std::string_view key, std::string_view form) const {
    fail(ErrorKind::kUsage, "{}: '{}' has to be {}. Save opSupportLimits() again", file_, key, form);
  }

  int64_t number(const json& holder, const char* name, std::string_view key) const {
    constexpr double kLargest = 9e18;  // Some devices give the largest uint64.
    const double value = holder.contains(name) && holder[name].is_number() ? holder[name].get<double>() : -1;
    if (value < 0) reject(key, "a number of at least 0");
    return static_cast<int64_t>(std::min(value, kLargest));
  }

  /// A type that ONNX lacks is no mistake: WebNN may gain some.
  TypeSet types_of(const json& operand, const std::string& key) const {
    if (!operand.contains("dataTypes") || !operand["dataTypes"].is_array())
      reject(key + ".dataTypes", "a list");
    TypeSet types;
    for (const json& name : operand["dataTypes"]) {
      if (!name.is_string()) reject(key + ".dataTypes", "a list of names");
      if (name == "float32") types.insert(ElementType::kFloat);
      if (name == "int32" && !has_int64())
        types.insert(ElementType::kInt64);  // ONNX Runtime narrows it if it has to.
      if (name == "uint8") types.insert(ElementType::kBool);
      for (int number = 1; number <= static_cast<int>(ElementType::kInt2); ++number) {
        const auto type = static_cast<ElementType>(number);
        if (name.get<std::string>() == type_name(type)) types.insert(type);
      }
    }
    return types;
  }

  void fit_operator(const std::string& op, const std::string& operation, OperatorFacts& facts) const {
    if (!limits_.contains(operation)) {
      facts.supported = {false, basis_};
      return;
    }
    constexpr std::array kDataNames{"input", "a", "inputs", "trueValue"};
    const json& operands = limits_[operation];
    const auto* name =
        std::ranges::find_if(kDataNames, [&](const char* each) { return operands.contains(each); });
    if (name == kDataNames.end()) reject(operation, "an object with the key input, a, inputs or trueValue");
    const json& data = operands[*name];
    const std::string key = fmt::format("{}.{}", operation, *name);
    facts.types = {types_of(data, key), basis_};
    if (facts.types->value.empty()) facts.supported = {false, basis_};
    if (operands.contains("output"))
      facts.output_types = {types_of(operands["output"], operation + ".output"), basis_};
    if (operands.contains("zeroPoint"))
      facts.input_types[2] = {types_of(operands["zeroPoint"], operation + ".zeroPoint"), basis_};
    if (!data.contains("rankRange") || is_reshaped_first(op)) return;
    facts.min_rank = {number(data["rankRange"], "min", key + ".rankRange.min"), basis_};
    facts.max_rank = {number(data["rankRange"], "max", key + ".rankRange.max"), basis_};
  }

  const json& limits_;
  std::string file_;
  Basis basis_;
};

json parse_json(std::string_view text, const std::filesystem::path& path) {
  try {
    return json::parse(text, nullptr, true, /*ignore_comments=*/true);
  } catch (const json::exception& error) {
    const std::string_view message = error.what();
    fail(ErrorKind::kUsage, "{}: {}. Save JSON.stringify(context.opSupportLimits()) as it is", path.string(),
         message.substr(message.find("] ") + 2));
  }
}

}  // namespace

Profile read_webnn_limits(std::string_view text, const std::filesystem::path& path, Profile webnn) {
  const json limits = parse_json(text, path);
  DeviceReader(limits, path.string()).fit(webnn);
  webnn.name = path.stem().string();
  webnn.summary = "A WebNN device";
  return webnn;
}

}  // namespace onnx_rewrite
