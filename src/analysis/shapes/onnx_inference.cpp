#include "analysis/shapes/onnx_inference.h"

#include <fmt/format.h>
#include <onnx/defs/schema.h>

#include <algorithm>
#include <map>

#include "fail.h"
#include "io/proto/schemas.h"
#include "io/proto/skeleton.h"

namespace onnx_rewrite {
namespace {

void strip_shapes(onnx::TypeProto& type) {
  if (type.has_tensor_type()) type.mutable_tensor_type()->clear_shape();
  if (type.has_sparse_tensor_type()) type.mutable_sparse_tensor_type()->clear_shape();
  if (type.has_sequence_type()) strip_shapes(*type.mutable_sequence_type()->mutable_elem_type());
  if (type.has_optional_type()) strip_shapes(*type.mutable_optional_type()->mutable_elem_type());
  if (type.has_map_type()) strip_shapes(*type.mutable_map_type()->mutable_value_type());
}

std::string container_type_of(onnx::TypeProto type) {
  if (type.has_tensor_type()) return {};
  strip_shapes(type);
  return type.SerializeAsString();
}

/// The elements that an operator's inference may read. Weights are left where they are.
TensorPtr readable_data(const Facts& facts) {
  constexpr int64_t kLongestList = 1 << 16;
  if (const TensorPtr& tensor = facts.constant) {
    const bool is_list = tensor->type == ElementType::kInt64 && tensor->dims.size() == 1;
    return tensor->element_count() <= (is_list ? kLongestList : kMaxContents) ? tensor : nullptr;
  }
  return tensor_of_contents(facts);
}

struct ByForm {
  bool operator()(const Dim& a, const Dim& b) const { return compare_forms(a, b) < 0; }
};

/// An expression passes through ONNX as a symbol whose name is its place in a list.
class Bridge final : public onnx::InferenceContext {
 public:
  Bridge(NodeView& view, const onnx::OpSchema& schema)
      : view_(view),
        schema_(schema),
        inputs_(view.input_count()),
        data_(view.input_count()),
        outputs_(view.outputs().size()) {
    for (size_t i = 0; i < inputs_.size(); ++i) {
      node_.add_input(view.has_input(i) ? "given" : "");
      if (view.has_input(i)) describe_input(i);
    }
    for (const Value* output : view.node().outputs()) node_.add_output(output ? "given" : "");
    for (const Attribute& attribute : view.attributes()) export_attribute(attribute, *node_.add_attribute());
  }

  /// ONNX's inference takes the types of its inputs, and the form of its node, for granted.
  bool can_infer() const {
    for (size_t i = 0; i < inputs_.size(); ++i) {
      if (view_.has_input(i) && inputs_[i].value_case() == onnx::TypeProto::VALUE_NOT_SET) return false;
    }
    try {
      schema_.Verify(node_);
      return true;
    } catch (const std::runtime_error&) {
      return false;
    }
  }

  void infer() {
    if (!schema_.has_type_and_shape_inference_function()) return;
    std::vector<Facts> found = run();
    if (!tokens_.empty()) drop_numbers_made_of_symbols(found);
    view_.outputs() = std::move(found);
  }

  bool has_read_weights() const {
    for (size_t i = 0; i < data_.size(); ++i) {
      if (data_[i] && !has_known_numbers(view_.input(i))) return true;
    }
    return false;
  }

  const onnx::AttributeProto* getAttribute(const std::string& name) const override {
    const auto found = std::ranges::find(node_.attribute(), name, &onnx::AttributeProto::name);
    return found == node_.attribute().end() ? nullptr : &*found;
  }
  size_t getNumInputs() const override { return inputs_.size(); }
  const onnx::TypeProto* getInputType(size_t index) const override {
    return view_.has_input(index) ? &inputs_[index] : nullptr;
  }
  const onnx::TensorProto* getInputData(size_t index) const override {
    const TensorPtr tensor = view_.has_input(index) ? readable_data(view_.input(index)) : nullptr;
    if (!tensor) return nullptr;
    if (!data_[index]) export_tensor(*tensor, data_[index].emplace());
    return &*data_[index];
  }
  size_t getNumOutputs() const override { return outputs_.size(); }
  onnx::TypeProto* getOutputType(size_t index) override { return &outputs_.at(index); }
  onnx::GraphInferencer* getGraphAttributeInferencer(const std::string& /*name*/) override { return nullptr; }
  const onnx::SparseTensorProto* getInputSparseData(size_t /*index*/) const override { return nullptr; }
  const onnx::TensorShapeProto* getSymbolicInput(size_t /*index*/) const override { return nullptr; }

 private:
  std::vector<Facts> run() {
    std::ranges::fill(outputs_, onnx::TypeProto());
    schema_.GetTypeAndShapeInferenceFunction()(*this);
    std::vector<Facts> found(outputs_.size());
    std::ranges::transform(outputs_, found.begin(),
                           [&](const onnx::TypeProto& type) { return facts_of(type); });
    return found;
  }

  /// Nothing if the operator does not take that size.
  std::optional<std::vector<Facts>> run_with_symbols_as(int64_t size) {
    for (onnx::TypeProto& input : inputs_) {
      if (!input.tensor_type().has_shape()) continue;
      for (auto& dim : *input.mutable_tensor_type()->mutable_shape()->mutable_dim()) {
        if (dim.has_dim_param()) dim.set_dim_value(size);
      }
    }
    try {
      return run();
    } catch (const std::runtime_error&) {
      return std::nullopt;
    }
  }

  /// Some of ONNX's rules, Attention's for one, compute with a symbol as if it were 0.
  /// A number that changes when the symbols get a size is such a result.
  void drop_numbers_made_of_symbols(std::vector<Facts>& found) {
    constexpr int64_t kSizeWithManyFactors = 5040;
    const std::optional<std::vector<Facts>> probed = run_with_symbols_as(kSizeWithManyFactors);
    for (size_t i = 0; i < found.size(); ++i) {
      if (!found[i].shape) continue;
      const std::optional<Shape> other = probed ? (*probed)[i].shape : std::nullopt;
      for (size_t axis = 0; axis < found[i].shape->size(); ++axis) {
        Dim& dim = (*found[i].shape)[axis];
        const bool is_confirmed =
            other && axis < other->size() ? is_same(dim, (*other)[axis]) : dim.number() != 0;
        if (dim.number() && !is_confirmed) dim = Dim();
      }
    }
  }

  /// An input of unknown type has that of any other which the schema ties to it.
  ElementType input_type(size_t index) const {
    const auto& formals = schema_.inputs();
    const auto formal = [&](size_t i) -> const auto& { return formals[std::min(i, formals.size() - 1)]; };
    ElementType type = view_.input(index).type;
    for (size_t i = 0; i < inputs_.size() && type == ElementType::kUndefined && !formals.empty(); ++i) {
      const bool is_tied =
          formal(i).GetTypeStr() == formal(index).GetTypeStr() && formal(i).GetIsHomogeneous();
      if (view_.has_input(i) && is_tied) type = view_.input(i).type;
    }
    return type;
  }

  void describe_input(size_t index) {
    const Facts& facts = view_.input(index);
    merge(facts.container_type, inputs_[index]);
    const ElementType type = input_type(index);
    if (!facts.container_type.empty() || type == ElementType::kUndefined) return;
    onnx::TypeProto::Tensor& tensor = *inputs_[index].mutable_tensor_type();
    tensor.set_elem_type(static_cast<int32_t>(type));
    if (!facts.shape) return;
    onnx::TensorShapeProto& shape = *tensor.mutable_shape();
    for (const Dim& dim : *facts.shape) {
      if (dim.number()) {
        shape.add_dim()->set_dim_value(*dim.number());
      } else {
        shape.add_dim()->set_dim_param(token_of(dim));
      }
    }
  }

  std::string token_of(const Dim& dim) {
    const auto [entry, is_new] = places_.try_emplace(dim, tokens_.size());
    if (is_new || !dim.is_known()) tokens_.push_back(dim);
    return fmt::format("#{}", dim.is_known() ? entry->second : tokens_.size() - 1);
  }

  Facts facts_of(const onnx::TypeProto& type) const {
    const std::optional<StatedType> stated = to_stated_type(type);
    if (!stated) return {.container_type = container_type_of(type)};
    return onnx_rewrite::facts_of(*stated, [&](const std::string& name) {
      return name.starts_with('#') ? tokens_.at(std::stoul(name.substr(1))) : Dim();
    });
  }

  NodeView& view_;
  const onnx::OpSchema& schema_;
  onnx::NodeProto node_;
  std::vector<onnx::TypeProto> inputs_;
  mutable std::vector<std::optional<onnx::TensorProto>> data_;
  std::vector<onnx::TypeProto> outputs_;
  std::vector<Dim> tokens_;
  std::map<Dim, size_t, ByForm> places_;  // In `tokens_`.
};

/// ONNX would only copy the type and the shape, and before opset 6 does not even that.
bool is_like_its_input(NodeView& view) {
  return view.input_count() == 1 && view.outputs().size() == 1 && view.attributes().empty() &&
         view.has_input(0) && view.input(0).type != ElementType::kUndefined &&
         view.node().is_one_of({"Abs", "Cos", "Erf", "Exp", "Identity", "Log", "Neg", "Relu", "Sigmoid",
                                "Sin", "Sqrt", "Tanh"});
}

}  // namespace

OnnxVerdict infer_with_onnx(NodeView& view) {
  const Operator& op = view.node().op();
  const onnx::OpSchema* schema = find_schema(op.domain, op.name, view.opset());
  if (!schema) return {};
  if (is_like_its_input(view)) {
    view.output() = {.type = view.input(0).type, .shape = view.input(0).shape};
    return {};
  }
  Bridge bridge(view, *schema);
  std::optional<std::string> objection;
  try {
    if (bridge.can_infer()) bridge.infer();
  } catch (const std::runtime_error& error) {
    objection = one_line(error.what());
  } catch (const std::logic_error& error) {
    objection = one_line(error.what());
  }
  return {std::move(objection), bridge.has_read_weights()};
}

std::string container_type_of(const Declaration& declaration) {
  if (declaration.type) return {};
  onnx::ValueInfoProto proto;
  merge(declaration.encoded, proto);
  return container_type_of(proto.type());
}

}  // namespace onnx_rewrite
