// The core is every site that uses its numbers, and the sites that move elements towards those. It is
// narrowed unless it has nothing to gain. The other sites only carry elements to readers that need the wide
// type, and follow where that takes no further Cast.
#include "passes/retype/plan.h"

#include <algorithm>
#include <functional>
#include <unordered_set>
#include <utility>

#include "analysis/constants/constants.h"
#include "analysis/disjoint_sets.h"
#include "ir/graph.h"

namespace onnx_rewrite {
namespace {

/// Places in the list of a graph's sites, in order.
using SiteGroup = std::vector<size_t>;

class Planner {
 public:
  Planner(std::vector<Site> sites, const Narrowing& narrowing, ShapeAnalysis& shapes)
      : narrowing_(narrowing), shapes_(shapes), sites_(std::move(sites)) {
    for (const Site& site : sites_) {
      if (!site.refusal || site.refusal->code != kSchemaCode) continue;
      for (const size_t input : site.inputs) demands_.try_emplace(site.node->input(input), *site.refusal);
    }
  }

  NarrowingPlan make_plan() {
    const std::vector<bool> is_core = find_core();
    for (const SiteGroup& group : connect([&](size_t i) { return is_core[i]; })) {
      const bool gains = has_role(group, Role::kComputes) || has_role(group, Role::kMoves);
      if (set_narrow(group, true) > 0 && !gains) give_up(group);
    }
    for (const SiteGroup& group : connect([&](size_t i) { return !is_core[i]; })) {
      if (set_narrow(group, true) > 0) give_up(group);
    }
    NarrowingPlan plan;
    for (const SiteGroup& group : connect([](size_t /*site*/) { return true; }, true)) {
      if (std::ranges::all_of(group, [&](size_t i) { return is_border(sites_[i]); })) continue;
      Region& region = plan.regions[sites_[group.front()].node];
      for (const size_t i : group) region.push_back(sites_[i]);
    }
    for (const Site& site : sites_) note_refusal(site, plan);
    return plan;
  }

 private:
  /// How a value would be made and read after the decisions so far.
  struct Tally {
    int64_t narrow_reads = 0;
    bool is_made_narrow = false;
  };

  std::vector<bool> find_core() const {
    std::vector<bool> is_core(sites_.size());
    std::unordered_set<const Value*> wanted;
    for (size_t i = sites_.size(); i-- > 0;) {
      const Site& site = sites_[i];
      if (site.refusal || site.role == Role::kReadsShape) continue;
      const auto is_wanted = [&](size_t output) { return wanted.contains(site.node->output(output)); };
      is_core[i] = site.role != Role::kMoves || std::ranges::any_of(site.outputs, is_wanted);
      if (!is_core[i]) continue;
      for (const size_t input : site.inputs) wanted.insert(site.node->input(input));
    }
    return is_core;
  }

  /// Groups the chosen sites that have no refusal. Constants connect nothing, since a copy needs no Cast.
  std::vector<SiteGroup> connect(const std::function<bool(size_t)>& is_chosen,
                                 bool joins_nodes = false) const {
    SiteGroup chosen;
    DisjointSets sets(sites_.size());
    std::unordered_map<const Value*, size_t> first_site;
    for (size_t i = 0; i < sites_.size(); ++i) {
      if (sites_[i].refusal || !is_chosen(i)) continue;
      for (const Value* value : sites_[i].values()) {
        if (!constant_of(value)) sets.join(i, first_site.try_emplace(value, i).first->second);
      }
      if (joins_nodes && !chosen.empty() && sites_[chosen.back()].node == sites_[i].node)
        sets.join(i, chosen.back());
      chosen.push_back(i);
    }
    std::vector<SiteGroup> groups;
    std::unordered_map<size_t, size_t> group_of_root;
    for (const size_t i : chosen) {
      const auto [entry, is_new] = group_of_root.try_emplace(sets.root(i), groups.size());
      if (is_new) groups.emplace_back();
      groups[entry->second].push_back(i);
    }
    return groups;
  }

  bool has_role(const SiteGroup& group, Role role) const {
    return std::ranges::any_of(group, [&](size_t i) { return sites_[i].role == role; });
  }

  /// A Cast of a value that has to be made in the wide type is what a border looks like.
  bool is_border(const Site& site) const {
    if (site.role != Role::kConverts) return false;
    const Value* input = site.node->input(0);
    return !constant_of(input) && !narrowing_.widened_from(*input, shapes_);
  }

  int casts_around(const Value& value, const Tally& tally) const {
    if (constant_of(&value)) return 0;
    const int widening = tally.narrow_reads < std::ssize(value.uses()) ? 1 : 0;
    const int narrowing = tally.narrow_reads > 0 ? 1 : 0;
    if (tally.is_made_narrow) return widening;
    const Value* source = narrowing_.widened_from(value, shapes_);
    if (!source) return narrowing;
    return shapes_.element_type(*source) == narrowing_.type ? widening : widening + narrowing;
  }

  /// Returns how many Casts that adds.
  int64_t set_narrow(const SiteGroup& group, bool is_narrow) {
    const int step = is_narrow ? 1 : -1;
    int64_t added = 0;
    const auto change = [&](const Value* value, auto edit) {
      Tally& tally = tallies_[value];
      added -= casts_around(*value, tally);
      edit(tally);
      added += casts_around(*value, tally);
    };
    for (const size_t i : group) {
      const Site& site = sites_[i];
      for (const size_t input : site.inputs)
        change(site.node->input(input), [&](Tally& tally) { tally.narrow_reads += step; });
      for (const size_t output : site.outputs)
        change(site.node->output(output), [&](Tally& tally) { tally.is_made_narrow = is_narrow; });
      if (narrowing_.is_spare_cast(site, shapes_)) added -= step;
    }
    return added;
  }

  void give_up(const SiteGroup& group) {
    set_narrow(group, false);
    const Refusal refusal = why_not_worth_it(group);
    for (const size_t i : group) sites_[i].refusal = refusal;
  }

  Refusal why_not_worth_it(const SiteGroup& group) const {
    const Value* outer = nullptr;
    for (const size_t i : group) {
      for (const size_t output : sites_[i].outputs) {
        const auto demand = demands_.find(sites_[i].node->output(output));
        if (demand != demands_.end())
          return decline(kSchemaCode, "it only passes numbers on, and {}", demand->second.detail);
      }
      for (const Value* value : sites_[i].values()) {
        const bool is_interface = value->is_graph_input() || value->is_graph_output();
        if (is_interface && value->graph().is_main() && !constant_of(value)) outer = value;
      }
    }
    return decline(
        "only-adds-casts", "it computes nothing on its {}, so {} would only add Casts{}", narrowing_.numbers,
        type_name(narrowing_.type),
        outer ? fmt::format(". {} changes the type of '{}'", narrowing_.interface_flag, outer->name()) : "");
  }

  /// A node gets one reason, and the schema's comes last, since a user can do nothing about it.
  static void note_refusal(const Site& site, NarrowingPlan& plan) {
    if (!site.refusal || site.role == Role::kReadsShape) return;
    if (site.role == Role::kConverts && site.refusal->code == "only-adds-casts") return;
    const auto [entry, is_new] = plan.refusals.try_emplace(site.node, *site.refusal);
    if (!is_new && entry->second.code == kSchemaCode) entry->second = *site.refusal;
  }

  const Narrowing& narrowing_;
  ShapeAnalysis& shapes_;
  std::vector<Site> sites_;
  std::unordered_map<const Value*, Tally> tallies_;
  std::unordered_map<const Value*, Refusal> demands_;  // Why a reader needs the value in the wide type.
};

}  // namespace

NarrowingPlan plan_narrowing(std::vector<Site> sites, const Narrowing& narrowing, ShapeAnalysis& shapes) {
  return Planner(std::move(sites), narrowing, shapes).make_plan();
}

}  // namespace onnx_rewrite
