#include "passes/retype/region_patch.h"

#include <algorithm>
#include <array>
#include <span>
#include <utility>

#include "analysis/constants/constants.h"
#include "ops/builders.h"
#include "rewrite/builder.h"

namespace onnx_rewrite {
namespace {

void narrow_fill_value(NewNode& constant_of_shape, const Narrowing& narrowing) {
  if (constant_of_shape.attributes.empty())  // The default is a float zero.
    constant_of_shape.attributes.push_back({"value", make_float_tensor({1}, std::array{0.0F})});
  for (Attribute& attribute : constant_of_shape.attributes) {
    if (const auto* value = attribute.as<TensorPtr>())
      attribute = {attribute.name, narrowing.narrowed(*value)};
  }
}

/// Gives each value of a region a narrow twin. The value itself stays only where something else reads it.
class RegionPatcher {
 public:
  RegionPatcher(const Region& region, const Narrowing& narrowing, ShapeAnalysis& shapes,
                NarrowConstants& constants)
      : region_(region),
        narrowing_(narrowing),
        shapes_(shapes),
        constants_(constants),
        builder_(*region.front().node) {
    for (const Site& site : region) {
      for (const size_t input : site.inputs) ++narrow_reads_[site.node->input(input)];
      if (site.role == Role::kConverts && narrowing_.is_spare_cast(site, shapes))
        existing_twins_.try_emplace(site.node->input(0), site.node->output(0));
    }
  }

  Patch build() {
    size_t count = 0;
    for (auto next = region_.begin(); next != region_.end(); ++count) {
      const auto is_elsewhere = [node = next->node](const Site& site) { return site.node != node; };
      const auto first = std::exchange(next, std::find_if(next, region_.end(), is_elsewhere));
      if (narrowing_.is_spare_cast(*first, shapes_)) {
        drop_cast(*first);
      } else {
        narrow_node({first, next});
      }
    }
    builder_.replace_weights();
    const std::string extent = count == 1 ? "" : fmt::format(", in a region of {} nodes", count);
    Patch patch = builder_.finish(fmt::format("now takes {}{}", type_name(narrowing_.type), extent));
    for (auto& [index, name] : names_) patch.values[index].name_hint = std::move(name);
    // Removed from the back, each node of a run points straight at the place for its replacement.
    std::reverse(patch.removed.begin() + 1, patch.removed.end());
    return patch;
  }

 private:
  void narrow_node(std::span<const Site> sites) {
    const Node& node = *sites.front().node;
    NewNode replacement = builder_.clone_and_replace(node);
    std::vector<const Value*> results;
    for (const Site& site : sites) {
      for (const size_t index : site.inputs) replacement.inputs[index] = twin_of(*node.input(index), node);
      for (const size_t index : site.outputs) {
        const Value* result = results.emplace_back(node.output(index));
        replacement.outputs[index] = twins_[result] = new_twin(*result);
      }
    }
    if (node.is("ConstantOfShape")) narrow_fill_value(replacement, narrowing_);
    builder_.add(std::move(replacement));
    for (const Value* result : results) restore(*result, node);
  }

  void drop_cast(const Site& site) {
    const Node& cast = *site.node;
    const Value& result = *cast.output(0);
    builder_.remove(cast);
    const Operand twin = twin_of(*cast.input(0), cast);
    if (site.role == Role::kMoves) {
      twins_[&result] = twin;
      restore(result, cast);
    } else if (!twin.existing) {
      builder_.add({.op = "Identity", .inputs = {twin}, .outputs = {&result}, .replaces = &cast});
    } else if (twin.existing != &result) {
      builder_.redirect(result, *twin.existing);
      stand_ins_[&result] = twin.existing;
    }
  }

  bool has_wide_reader(const Value& value) { return narrow_reads_[&value] < value.uses().size(); }

  /// Makes the wide value again, for the readers outside the region.
  void restore(const Value& value, const Node& place) {
    if (!has_wide_reader(value)) return;
    NewNode cast = cast_node(builder_, twins_.at(&value), shapes_.element_type(value));
    cast.outputs = {&value};
    cast.place = &place;
    builder_.add(std::move(cast));
  }

  Operand twin_of(const Value& value, const Node& reader) {
    if (const auto known = twins_.find(&value); known != twins_.end()) return known->second;
    const TensorPtr constant = constant_of(&value);
    if (!constant) return twins_[&value] = bring_in(value, reader);
    TensorPtr& narrow = constants_[&value];
    if (!narrow) narrow = narrowing_.narrowed(constant);
    return twins_[&value] = named_after(value, builder_.constant(narrow, ""));
  }

  /// The twin of a value from outside the region. Where a Cast made that, it comes from the Cast's input.
  Operand bring_in(const Value& value, const Node& reader) {
    const Value* source = narrowing_.widened_from(value, shapes_);
    if (const auto stand_in = stand_ins_.find(source); stand_in != stand_ins_.end()) return stand_in->second;
    if (source && shapes_.element_type(*source) == narrowing_.type) return source;
    NewNode cast = cast_node(builder_, source ? source : &value, narrowing_.type);
    const Operand twin = new_twin(value);
    cast.outputs = {twin};
    cast.place = &reader;
    if (source && &value.graph() == &reader.graph() && !has_wide_reader(value)) {
      cast.replaces = value.producer();
      builder_.remove(*value.producer());
    }
    builder_.add(std::move(cast));
    return twin;
  }

  Operand new_twin(const Value& value) {
    if (const auto existing = existing_twins_.find(&value); existing != existing_twins_.end())
      return existing->second;
    std::optional<StatedType> type = value.declaration() ? value.declaration()->type : std::nullopt;
    if (type) type->element = narrowing_.type;
    return named_after(value, builder_.fresh("", std::move(type)));
  }

  Operand named_after(const Value& value, const Operand& twin) {
    names_.emplace_back(*twin.fresh, fmt::format("{}_{}", value.name(), type_name(narrowing_.type)));
    return twin;
  }

  const Region& region_;
  const Narrowing& narrowing_;
  ShapeAnalysis& shapes_;
  NarrowConstants& constants_;
  Builder builder_;
  std::unordered_map<const Value*, size_t> narrow_reads_;
  std::unordered_map<const Value*, Operand> twins_;
  std::unordered_map<const Value*, const Value*> existing_twins_;  // What a narrowing Cast makes of each.
  std::unordered_map<const Value*, const Value*> stand_ins_;       // For the outputs of dropped Casts.
  std::vector<std::pair<size_t, std::string>> names_;
};

}  // namespace

Patch narrow_region(const Region& region, const Narrowing& narrowing, ShapeAnalysis& shapes,
                    NarrowConstants& constants) {
  return RegionPatcher(region, narrowing, shapes, constants).build();
}

}  // namespace onnx_rewrite
