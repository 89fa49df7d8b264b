#include "verify/interface_bridge.h"

#include <algorithm>
#include <iterator>
#include <set>

#include "interface/cut.h"
#include "interface/prune.h"
#include "interface/value_names.h"

namespace onnx_rewrite {

InterfaceBridge::InterfaceBridge(const Model& original, const Model& candidate, InterfaceMap edits)
    : edits_(std::move(edits)) {
  for (const Declaration* input : feedable_inputs(original)) {
    const std::string name(input->value->name());
    original_inputs_[edits_.fed_name(name)] = name;
    if (!edits_.is_cut && !edits_.fixed.contains(name)) inputs_.push_back(edits_.new_name(name));
  }
  if (!edits_.is_cut) {
    for (const std::string& name : output_names(original)) outputs_.push_back(edits_.new_name(name));
    return;
  }
  for (const Declaration* input : feedable_inputs(candidate)) inputs_.emplace_back(input->value->name());
  outputs_ = output_names(candidate);
  std::map<std::string, size_t> places;
  const auto expose = [&](const std::string& name) {
    const auto [place, is_new] = places.try_emplace(name, exposed_.size());
    if (is_new) exposed_.push_back(name);
    places_.push_back(place->second);
  };
  for (const std::string& name : outputs_) expose(edits_.old_name(name));
  std::ranges::for_each(edits_.cut_inputs, expose);
}

bool InterfaceBridge::prepare(Model& original) const {
  if (edits_.is_cut) expose_cut(original);
  if (!edits_.extents.empty()) open_extents(original);
  return edits_.is_cut || !edits_.extents.empty();
}

void InterfaceBridge::expose_cut(Model& original) const {
  const ValueNames names(original);
  std::vector<const Value*> values;
  std::ranges::transform(exposed_, std::back_inserter(values),
                         [&](const std::string& name) { return names.find(name); });
  expose_values(original, values);
  // A cut is often made to be rid of an operator that the runtime lacks.
  if (std::ranges::none_of(original.graph().nodes(), [](const Node& node) { return node.op().is_foreign(); }))
    return;
  values.clear();
  for_each_value(original.graph(), [&](const Value& value) { values.push_back(&value); });
  remove_unread_nodes(original, std::move(values));
}

void InterfaceBridge::open_extents(Model& original) const {
  Graph& graph = original.edit(original.graph());
  for (const Declaration& input : graph.inputs()) {
    if (!input.type || !input.type->shape) continue;
    StatedType type = *input.type;
    for (size_t axis = 0; axis < type.shape->size(); ++axis) {
      if (edits_.extents.contains({edits_.fed_name(std::string(input.value->name())), axis}))
        (*type.shape)[axis] = {};
    }
    graph.set_stated_type(input, std::move(type));
  }
  for (const auto* entries : {&graph.outputs(), &graph.value_info()}) {
    for (const Declaration& entry : *entries) {
      if (entry.type) graph.set_stated_type(entry, {.element = entry.type->element});
    }
  }
}

std::vector<RunValue> InterfaceBridge::run(const RunModel& original, const Feeds& feeds) const {
  return run_batches(original, feeds, edits_.batches.size());
}

/// Undoes the first `count` changes of a batch, the last one first.
std::vector<RunValue> InterfaceBridge::run_batches(const RunModel& original, const Feeds& feeds,
                                                   size_t count) const {
  if (count == 0) return run_once(original, feeds);
  return run_in_old_batches([&](const Feeds& part) { return run_batches(original, part, count - 1); },
                            edits_.batches[count - 1], feeds, outputs_);
}

std::vector<RunValue> InterfaceBridge::run_once(const RunModel& original, const Feeds& feeds) const {
  Feeds own;
  for (const auto& [name, value] : feeds) own[original_inputs_.at(name)] = value;
  for (const auto& [name, tensor] : edits_.fixed) {
    own.erase(name);
    if (tensor) own[name] = {.tensor = tensor};
  }
  std::vector<RunValue> outputs = original(own);
  if (!edits_.is_cut) return outputs;
  std::vector<RunValue> placed;
  std::ranges::transform(places_, std::back_inserter(placed), [&](size_t place) { return outputs[place]; });
  placed.insert(placed.end(), outputs.begin() + std::ssize(exposed_), outputs.end());
  return placed;
}

void InterfaceBridge::hand_over(Trial& trial) const {
  trial.original_feeds = trial.feeds;
  const std::set<std::string_view> taken(inputs_.begin(), inputs_.end());
  std::erase_if(trial.feeds, [&](const auto& feed) { return !taken.contains(feed.first); });
  size_t place = outputs_.size();
  for (const std::string& name : edits_.cut_inputs)
    trial.feeds[edits_.new_name(name)] = trial.outputs[place++];
  trial.outputs.resize(outputs_.size());
}

}  // namespace onnx_rewrite
