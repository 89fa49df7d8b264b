#include "passes/optimize/fold_constants/evaluator.h"

#include <algorithm>
#include <limits>
#include <set>
#include <unordered_set>
#include <utility>

#include "io/batch_model.h"
#include "runtime/session.h"

namespace onnx_rewrite::fold {

/// The steps that lead to some values, run in batches of bounded size.
class Evaluator::Job {
 public:
  Job(Evaluator& evaluator, ConstantGraph& graph, ValueList wanted) : evaluator_(evaluator), graph_(graph) {
    list_steps(wanted);
  }

  void run() {
    for (size_t begin = 0; begin < steps_.size();) {
      const size_t end = end_of_batch(begin);
      run_or_halve(begin, end);
      begin = end;
    }
  }

 private:
  struct Batch {
    std::vector<const Node*> nodes;
    std::vector<BatchInput> inputs;
    std::vector<const Value*> outputs;
  };

  Known& known(const Value* value) const { return graph_.values.at(value); }

  void list_steps(ValueList wanted) {
    std::set<size_t> found;
    for (std::vector<const Value*> pending(wanted.begin(), wanted.end()); !pending.empty();) {
      const Value* value = pending.back();
      pending.pop_back();
      if (!value || known(value).result || !found.insert(*known(value).step).second) continue;
      const ValueList inputs = graph_.steps[*known(value).step]->inputs();
      pending.insert(pending.end(), inputs.begin(), inputs.end());
    }
    for (const size_t step : found) {
      for (const Value* input : graph_.steps[step]->inputs()) last_reader_[input] = steps_.size();
      steps_.push_back(graph_.steps[step]);
    }
    for (const Value* value : wanted) last_reader_[value] = std::numeric_limits<size_t>::max();
  }

  size_t end_of_batch(size_t begin) const {
    constexpr uint64_t kMostBytes = uint64_t{32} << 20;
    constexpr size_t kMostNodes = 1000;  // The runtime takes more than linear time to load a graph.
    const int64_t opset = steps_[begin]->graph().opset();
    std::unordered_set<const Value*> counted{nullptr};
    uint64_t bytes = 0;
    size_t end = begin;
    for (; end < std::min(steps_.size(), begin + kMostNodes) && steps_[end]->graph().opset() == opset;
         ++end) {
      for (const ValueList values : {steps_[end]->inputs(), steps_[end]->outputs()}) {
        for (const Value* value : values) bytes += counted.insert(value).second ? known(value).bytes : 0;
      }
      if (bytes > kMostBytes && end > begin) break;
    }
    return end;
  }

  BatchInput input_of(const Value* value) const {
    const RunValue& result = *known(value).result;
    if (!result.tensor) {
      return {value, result.items.empty() ? ElementType::kUndefined : result.items.front().tensor->type,
              true};
    }
    // A string that is fed would end at its first zero byte.
    const ElementType type = result.tensor->type;
    return {value, type, false, type == ElementType::kString ? result.tensor : nullptr};
  }

  /// Without the steps that failed, and those that depend on them.
  Batch batch_of(size_t begin, size_t end) const {
    Batch batch;
    std::unordered_set<const Value*> present{nullptr};
    const auto is_at_hand = [&](const Value* value) {
      return present.contains(value) || known(value).result;
    };
    for (const Node* node : std::span(steps_).subspan(begin, end - begin)) {
      if (graph_.refusals.contains(node) || !std::ranges::all_of(node->inputs(), is_at_hand)) continue;
      batch.nodes.push_back(node);
      for (const Value* input : node->inputs()) {
        if (present.insert(input).second) batch.inputs.push_back(input_of(input));
      }
      for (const Value* output : node->outputs()) {
        const auto reader = last_reader_.find(output);
        if (present.insert(output).second && reader != last_reader_.end() && reader->second >= end)
          batch.outputs.push_back(output);
      }
    }
    return batch;
  }

  /// Halving finds the step that the runtime objects to.
  void run_or_halve(size_t begin, size_t end) {
    const Batch batch = batch_of(begin, end);
    if (batch.outputs.empty()) return;
    try {
      run_batch(batch);
      return;
    } catch (const RuntimeFailure& failure) {
      if (batch.nodes.size() == 1) {
        graph_.refusals.emplace(
            batch.nodes.front(),
            decline("not-evaluated", "ONNX Runtime cannot compute it: {}", failure.what()));
        return;
      }
    }
    const size_t middle = begin + (end - begin) / 2;
    run_or_halve(begin, middle);
    run_or_halve(middle, end);
  }

  void run_batch(const Batch& batch) {
    const BatchModel model = export_batch(batch.nodes, batch.inputs, batch.outputs);
    Feeds feeds;
    for (size_t i = 0; i < batch.inputs.size(); ++i) {
      if (!batch.inputs[i].embedded) feeds[model.input_names[i]] = *known(batch.inputs[i].value).result;
    }
    if (!evaluator_.runtime_) evaluator_.runtime_.emplace(evaluator_.options_);
    std::vector<RunValue> results =
        Session::from_memory(*evaluator_.runtime_, model.serialized).run(feeds, model.output_names);
    for (size_t i = 0; i < results.size(); ++i) {
      spool(results[i]);
      known(batch.outputs[i]).set_result(std::move(results[i]));
    }
  }

  void spool(RunValue& value) const {
    for (RunValue& item : value.items) spool(item);
    if (!value.tensor || !value.tensor->bytes) return;
    Tensor kept = *value.tensor;
    kept.bytes = evaluator_.spool_.keep(without_stray_bits(kept));
    value.tensor = std::make_shared<Tensor>(std::move(kept));
  }

  /// The runtime may leave anything in the unused part of a packed tensor's last byte.
  static BytesPtr without_stray_bits(const Tensor& tensor) {
    const int64_t used_bits = tensor.element_count() * bit_width(tensor.type) % 8;
    if (used_bits == 0) return tensor.bytes;
    std::string bytes = tensor.bytes->read_all();
    bytes.back() = static_cast<char>(bytes.back() & ((1 << used_bits) - 1));
    return bytes_in_memory(std::move(bytes));
  }

  Evaluator& evaluator_;
  ConstantGraph& graph_;
  std::vector<const Node*> steps_;
  std::unordered_map<const Value*, size_t> last_reader_;  // A place in `steps_`.
};

void Evaluator::evaluate(ConstantGraph& graph, ValueList wanted) { Job(*this, graph, wanted).run(); }

}  // namespace onnx_rewrite::fold
