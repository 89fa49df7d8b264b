// LSTM, GRU and RNN, step by step.
#include <algorithm>
#include <array>

#include "ops/builders.h"
#include "passes/lower/operators/rules.h"
#include "rewrite/builder.h"

namespace onnx_rewrite::lower {
namespace {

enum LayerInput { kSequence, kWeight, kRecurrence, kBias, kLengths, kHidden, kCell, kPeepholes };

/// Each step takes some 15 nodes. With more, a back end spends longer on those than its fallback on the
/// layer.
constexpr int64_t kMostSteps = 64;

int64_t gate_count(const Node& layer) {
  if (layer.is("LSTM")) return 4;
  return layer.is("GRU") ? 3 : 1;
}

/// One direction of a layer.
class Unroller {
 public:
  Unroller(Replacement& to, int64_t direction, bool goes_back)
      : to_(to),
        direction_(direction),
        goes_back_(goes_back),
        type_(to.type(to.input(kSequence))),
        size_(to.length(to.input(kRecurrence), 2)),
        gates_(gate_count(to.node)),
        activations_(read_activations()),
        zero_(to.scalar(0, type_)),
        recurrence_(to.transpose(own(kRecurrence), {1, 0})) {
    if (to.node.input(kHidden)) hidden_ = own(kHidden);
    if (to.node.input(kCell)) cell_ = own(kCell);
  }

  /// The whole sequence, the last hidden state, and the last cell. Each has an axis for the direction.
  std::array<Operand, 3> run(int64_t steps) {
    const Operand projected = project_sequence();
    Operands sequence(steps);
    for (int64_t i = 0; i < steps; ++i) {
      const int64_t time = goes_back_ ? steps - 1 - i : i;
      sequence[time] = step(to_.gather(projected, to_.scalar(time, ElementType::kInt32), 0), time);
    }
    return {to_.reshape(to_.concat(sequence, 0), {steps, 1, -1, size_}), last(*hidden_),
            last(cell_.value_or(*hidden_))};
  }

 private:
  using Names = std::vector<std::string>;

  Names read_activations() const {
    Names usual = gates_ == 1 ? Names{"Tanh"} : Names{"Sigmoid", "Tanh", "Tanh"};
    const auto given = to_.attribute<Names>("activations");
    const int64_t count = std::max<int64_t>(gates_ - 1, 1);
    if (given.empty()) return usual;
    if (std::ssize(given) < count * (direction_ + 1)) refuse("malformed", "it lists too few activations");
    for (const std::string& name : given) {
      if (name != "Relu" && name != "Sigmoid" && name != "Tanh")
        refuse("unsupported-form", "its activation is {}", name);
    }
    return {given.begin() + count * direction_, given.begin() + count * (direction_ + 1)};
  }

  Operand own(LayerInput input) {
    return to_.squeeze(to_.length(to_.input(kRecurrence), 0) == 1
                           ? &to_.input(input)
                           : to_.slice(&to_.input(input), 0, {direction_, direction_ + 1}),
                       {0});
  }

  /// Some gates' part of a matrix, or of a list.
  Operand part(Operand all, int64_t first, int64_t count = 1, int64_t axis = 1) {
    return to_.slice(all, axis, {first * size_, (first + count) * size_});
  }

  Operand add(Operand a, std::optional<Operand> b) { return b ? to_.call("Add", {a, *b}) : a; }
  Operand times(Operand a, Operand b) { return to_.call("Mul", {a, b}); }

  /// A GRU may scale its last recurrent bias, which then has to stay apart.
  Operand project_sequence() {
    const Operand projected =
        to_.call("MatMul", {&to_.input(kSequence), to_.transpose(own(kWeight), {1, 0})});
    if (!to_.node.input(kBias)) return projected;
    const Operand both = own(kBias);
    const Operand of_input = part(both, 0, gates_, 0);
    const Operand of_state = part(both, gates_, gates_, 0);
    if (to_.attribute<int64_t>("linear_before_reset") == 0) return add(projected, add(of_input, of_state));
    state_bias_ = of_state;
    return add(projected, of_input);
  }

  Operand activate(size_t which, Operand sum) {
    if (const auto bound = to_.attribute<float>("clip"); to_.node.attribute("clip"))
      sum = to_.call(clip_node(to_, sum, type_, -bound, bound));
    return to_.call(activations_[which], {sum});
  }

  /// Nothing before the first step of a layer without an initial state.
  std::optional<Operand> recur(std::optional<Operand> state, Operand weights) {
    return state ? std::optional(to_.call("MatMul", {*state, weights})) : std::nullopt;
  }

  Operand is_live_at(int64_t time) {
    return to_.call("Greater",
                    {to_.unsqueeze(&to_.input(kLengths), {1}), to_.scalar(time, ElementType::kInt32)});
  }

  /// For a sequence of length 0, ONNX Runtime gives zeros and not the initial state.
  Operand last(Operand state) {
    return to_.unsqueeze(to_.node.input(kLengths) ? to_.call("Where", {is_live_at(0), state, zero_}) : state,
                         {0});
  }

  Operand step(Operand input, int64_t time) {
    const Operand hidden_before = hidden_.value_or(zero_);
    const Operand cell_before = cell_.value_or(zero_);
    if (gates_ == 4) {
      step_lstm(input);
    } else {
      hidden_ = gates_ == 3 ? step_gru(input) : activate(0, add(input, recur(hidden_, recurrence_)));
    }
    if (!to_.node.input(kLengths)) return *hidden_;
    const Operand is_live = is_live_at(time);
    hidden_ = to_.call("Where", {is_live, *hidden_, hidden_before});
    if (cell_) cell_ = to_.call("Where", {is_live, *cell_, cell_before});
    return to_.call("Where", {is_live, *hidden_, zero_});
  }

  /// The gates are input, output, forget and candidate.
  void step_lstm(Operand input) {
    const Operand sums = add(input, recur(hidden_, recurrence_));
    const auto gate = [&](int64_t index) {
      const bool peeps = cell_ && to_.node.input(kPeepholes);
      return activate(
          0, add(part(sums, index),
                 peeps ? std::optional(times(*cell_, part(own(kPeepholes), index, 1, 0))) : std::nullopt));
    };
    const Operand written = times(gate(0), activate(1, part(sums, 3)));
    cell_ = cell_ ? add(times(gate(2), *cell_), written) : written;
    hidden_ = times(gate(1), to_.call(activations_[2], {*cell_}));
  }

  /// The gates are update, reset and candidate.
  Operand step_gru(Operand input) {
    const auto of_state = [&](std::optional<Operand> state, int64_t first,
                              int64_t count) -> std::optional<Operand> {
      const std::optional<Operand> sum = recur(state, part(recurrence_, first, count));
      return state_bias_ ? add(part(*state_bias_, first, count, 0), sum) : sum;
    };
    const Operand gates = activate(0, add(part(input, 0, 2), of_state(hidden_, 0, 2)));
    const auto reset = [&](std::optional<Operand> x) {
      return x ? std::optional(times(part(gates, 1), *x)) : x;
    };
    const std::optional<Operand> remembered = to_.attribute<int64_t>("linear_before_reset") != 0
                                                  ? reset(of_state(hidden_, 2, 1))
                                                  : of_state(reset(hidden_), 2, 1);
    const Operand candidate = activate(1, add(part(input, 2), remembered));
    return add(candidate, times(part(gates, 0), to_.call("Sub", {hidden_.value_or(zero_), candidate})));
  }

  Replacement& to_;
  int64_t direction_;
  bool goes_back_;
  ElementType type_;
  int64_t size_;
  int64_t gates_;
  Names activations_;
  Operand zero_;
  Operand recurrence_;
  std::optional<Operand> state_bias_;
  std::optional<Operand> hidden_;
  std::optional<Operand> cell_;
};

void unroll_recurrence(Replacement& to) {
  if (to.attribute<int64_t>("layout") != 0 || to.attribute<int64_t>("input_forget") != 0)
    refuse("unsupported-form", "it has layout or input_forget set");
  const int64_t steps = to.length(to.input(kSequence), 0);
  if (steps < 1 || steps > kMostSteps)
    refuse("too-large", "it has {} steps, and up to {} are unrolled", steps, kMostSteps);
  const auto direction = to.attribute<std::string>("direction", "forward");
  std::array<Operands, 3> results;
  for (const int64_t index : counting(direction == "bidirectional" ? 2 : 1)) {
    const std::array own = Unroller(to, index, index == 1 || direction == "reverse").run(steps);
    for (size_t i = 0; i < own.size(); ++i) results[i].push_back(own[i]);
  }
  for (size_t i = 0; i < results.size(); ++i) {
    if (is_read(to.node.output(i))) to.give(to.concat(results[i], i == 0 ? 1 : 0), i);
  }
}

/// Of [directions, gates * units, columns], with one more unit for each gate.
Operand with_further_unit(Replacement& to, Operand weights, int64_t columns, double filler) {
  const Dims dims = to.dims(to.input(kRecurrence));
  const Operand by_gate = to.reshape(weights, {-1, dims[2], columns});
  return to.reshape(to.pad(by_gate, {to.type(to.input(kSequence)), 3}, 1, {0, 1}, filler),
                    {dims[0], -1, columns});
}

/// This GRU scales a part of its recurrent bias. So its state gets a unit too, which saturates at 1.
void give_gru_a_constant_unit(Replacement& to, Operand sequence, const std::array<Operand, 2>& biases) {
  constexpr double kSaturating = 100;
  if (to.node.attribute("clip") || to.node.attribute("activations") || to.attribute<int64_t>("layout") != 0)
    return;
  const ElementType type = to.type(to.input(kSequence));
  const Dims dims = to.dims(to.input(kRecurrence));
  const int64_t size = dims[2];
  NewNode layer = to.copy({sequence});
  layer.inputs.resize(kHidden + 1);
  layer.inputs[kWeight] =
      to.concat({with_further_unit(to, &to.input(kWeight), to.length(to.input(kWeight), 2), 0),
                 with_further_unit(to, biases[0], 1, kSaturating)},
                2);
  layer.inputs[kRecurrence] =
      with_further_unit(to, to.concat({&to.input(kRecurrence), biases[1]}, 2), size + 1, 0);
  layer.inputs[kBias] = {};
  const Operand state =
      to.node.input(kHidden)
          ? &to.input(kHidden)
          : to.call("Expand",
                    {to.scalar(0, type), to.sizes({dims[0], to.extent(to.input(kSequence), 1), size})});
  layer.inputs[kHidden] = to.pad(state, {type, 3}, 2, {0, 1}, 1);
  set_attribute(layer, "hidden_size", size + 1);
  const Operands outputs = layer.outputs = {to.fresh("sequence"), to.fresh("state")};
  to.add(std::move(layer));
  to.give(to.slice(outputs[0], 3, {0, size}));
  to.give(to.slice(outputs[1], 2, {0, size}), 1);
}

/// For a layer that is not unrolled: the input gets a feature of ones, and the bias is its weight.
void bias_to_weight(Replacement& to) {
  const bool can_unroll = to.shapes.static_dim(to.input(kSequence), 0).value_or(kMostSteps + 1) <= kMostSteps;
  if (can_unroll || !to.is_rejected_for("optional-weights") || !to.node.input(kBias)) return;
  const int64_t rows = to.length(to.input(kRecurrence), 1);
  const Operand columns = to.unsqueeze(&to.input(kBias), {2});
  const std::array biases{to.slice(columns, 1, {0, rows}), to.slice(columns, 1, {rows})};
  const Operand sequence = to.pad(&to.input(kSequence), {to.type(to.input(kSequence)), 3}, 2, {0, 1}, 1);
  if (to.attribute<int64_t>("linear_before_reset") != 0) {
    give_gru_a_constant_unit(to, sequence, biases);
    return;
  }
  const Operand weight = to.concat({&to.input(kWeight), to.call("Add", {biases[0], biases[1]})}, 2);
  to.become(to.copy({sequence, weight, &to.input(kRecurrence), {}}));
}

}  // namespace

Rules recurrent_rules() {
  return {lowering("unroll-recurrence", "Write an LSTM, a GRU or an RNN out step by step", unroll_recurrence,
                   {"GRU", "LSTM", "RNN"}, Fidelity::kRounding),
          lowering("bias-to-weight", "Make the bias of an LSTM or a GRU a column of its weight",
                   bias_to_weight, {"GRU", "LSTM"}, Fidelity::kRounding)};
}

}  // namespace onnx_rewrite::lower
