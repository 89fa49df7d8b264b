#include "target/uploads.h"

#include <absl/container/flat_hash_set.h>

#include <algorithm>
#include <map>

#include "analysis/constants/constants.h"
#include "analysis/shapes/buffers.h"
#include "analysis/shapes/dim_functions.h"
#include "ir/order.h"

namespace onnx_rewrite {
namespace {

using NodeSet = absl::flat_hash_set<const Node*>;

/// The node of `graph` that is this one, or holds it.
const Node* seen_from(const Graph& graph, const Node* node) {
  while (node && &node->graph() != &graph) node = node->graph().owner();
  return node;
}

NodeSet descendants_of(const Value& source) {
  NodeSet found;
  for (std::vector pending{&source}; !pending.empty();) {
    const Value* value = pending.back();
    pending.pop_back();
    for (const Use& use : value ? value->uses() : std::span<const Use>()) {
      const Node* reader = seen_from(source.graph(), use.node);
      if (reader && found.insert(reader).second)
        pending.insert(pending.end(), reader->outputs().begin(), reader->outputs().end());
    }
  }
  return found;
}

NodeSet ancestors_of(const Value& result) {
  NodeSet found;
  for (std::vector pending{&result}; !pending.empty();) {
    const Node* producer = pending.back() ? pending.back()->producer() : nullptr;
    pending.pop_back();
    if (!producer || !found.insert(producer).second) continue;
    const std::vector<const Value*> captured = captured_values(*producer);
    pending.insert(pending.end(), producer->inputs().begin(), producer->inputs().end());
    pending.insert(pending.end(), captured.begin(), captured.end());
  }
  return found;
}

/// The planner goes by names, also between inputs whose sizes nothing else ties together.
bool may_be_planned_alike(const Dim& a, const Dim& b) {
  const std::vector<std::string> names = symbol_names_in(a);
  return is_same(a, b) || (!names.empty() && names == symbol_names_in(b));
}

class RaceSearch {
 public:
  RaceSearch(const Judge& judge, ShapeAnalysis& shapes) : shapes_(shapes) {
    for (const auto& [node, kind] : judge.workload().steps()) {
      const auto falls_back = [](const Objection& each) { return each.severity == Severity::kFallsBack; };
      if (kind == Workload::Kind::kData && std::ranges::none_of(judge.objections_to(*node), falls_back))
        on_gpu_.insert(node);
    }
    for (const auto& [node, kind] : judge.workload().steps()) {
      for (const Value* output : node->outputs()) {
        if (output && kind != Workload::Kind::kConstant) add_buffer(*output, kind);
      }
    }
  }

  std::vector<UploadRace> run() {
    std::vector<UploadRace> races;
    for (const Value* upload : uploads_) {
      const std::vector<const Value*>& alike = buffers_[size_class(*upload)];
      if (alike.size() < 2) continue;
      const NodeSet after = descendants_of(*upload);
      const NodeSet before = ancestors_of(*upload);
      for (const Value* victim : alike) {
        if (victim == upload ||
            !std::ranges::equal(*shapes_.of(*victim).shape, *shapes_.of(*upload).shape, may_be_planned_alike))
          continue;
        if (const Node* reader = racing_reader(*victim, before, after)) {
          races.push_back({upload, victim, reader});
          break;
        }
      }
    }
    return races;
  }

 private:
  using SizeClass = std::tuple<const Graph*, int, Dims>;

  bool reads_on_gpu(const Use& use) const {
    return on_gpu_.contains(use.node) && !is_control_input(*use.node, use.index);
  }

  SizeClass size_class(const Value& value) {
    Dims dims;
    for (const Dim& dim : *shapes_.of(value).shape) dims.push_back(dim.number().value_or(-1));
    return {&value.graph(), std::max(bit_width(shapes_.element_type(value)), 8), dims};
  }

  /// ONNX's inference has no name for the length of such a Concat.
  bool is_dynamic_list_with_a_spare(const Value& value) {
    const Node& producer = *value.producer();
    return producer.is("Concat") && shapes_.rank(value) == 1 && !shapes_.static_dim(value, 0) &&
           constant_of(producer.inputs().back());
  }

  /// The planner reuses no scalar, and cannot follow sizes that come from arithmetic on shapes.
  void add_buffer(const Value& value, Workload::Kind kind) {
    const std::optional<Shape>& shape = shapes_.of(value).shape;
    if (!shape || shape->empty() || (kind == Workload::Kind::kShape && !numbers_of(*shape))) return;
    const Node& producer = *value.producer();
    if (byte_size(shapes_.of(value)) == 0U || is_dynamic_list_with_a_spare(value)) return;
    if (on_gpu_.contains(&producer)) {
      if (producer.is_one_of({"Dropout", "Flatten", "Identity", "Reshape", "Squeeze", "Unsqueeze"})) return;
    } else if (std::ranges::any_of(value.uses(), [&](const Use& use) { return reads_on_gpu(use); })) {
      uploads_.push_back(&value);
    } else {
      return;
    }
    buffers_[size_class(value)].push_back(&value);
  }

  const Node* racing_reader(const Value& victim, const NodeSet& before, const NodeSet& after) const {
    const Node* racing = nullptr;
    for (const Use& use : victim.uses()) {
      const Node* reader = seen_from(victim.graph(), use.node);
      if (!reads_on_gpu(use)) continue;
      if (after.contains(reader)) return nullptr;
      if (!before.contains(reader) && (!racing || use.node->position() < racing->position()))
        racing = use.node;
    }
    return racing;
  }

  ShapeAnalysis& shapes_;
  NodeSet on_gpu_;
  std::vector<const Value*> uploads_;
  std::map<SizeClass, std::vector<const Value*>> buffers_;
};

}  // namespace

bool is_still_open(const UploadRace& race) {
  if (race.reader->is_removed()) return false;
  const Node* reader = seen_from(race.upload->graph(), race.reader);
  return !ancestors_of(*race.upload).contains(reader) && !descendants_of(*race.upload).contains(reader);
}

std::vector<UploadRace> find_upload_races(const Judge& judge, ShapeAnalysis& shapes) {
  if (!is_set_to(judge.profile().limits.ordered_uploads, false)) return {};
  return RaceSearch(judge, shapes).run();
}

}  // namespace onnx_rewrite
