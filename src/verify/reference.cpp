#include "verify/reference.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "verify/compare.h"
#include "verify/inputs/draw.h"

namespace onnx_rewrite {
namespace {

/// Values that may take the model down a path of its own, where it may want other sizes.
struct Scenario {
  std::string label;
  Recipe recipe;
};

/// The usual values first. Then one input at a time takes each of its other choices, and then all do.
std::vector<Scenario> scenarios_for(const Interface& interface, const Feeds& given) {
  std::vector<Scenario> scenarios(1);
  Scenario all_changed{"every choice changed"};
  for (const InputSpec& input : interface.inputs) {
    if (input.has_default || given.contains(input.name)) continue;
    for (size_t i = 1; i < input.choices.size(); ++i) {
      const double choice = input.choices[i];
      scenarios.push_back({fmt::format("{} = {}", input.name, choice), {.choices = {{input.name, choice}}}});
      all_changed.recipe.choices[input.name] = choice;
    }
  }
  if (all_changed.recipe.choices.size() > 1) scenarios.push_back(std::move(all_changed));
  return scenarios;
}

bool are_same_feeds(const Feeds& a, const Feeds& b) {
  return std::ranges::equal(a, b, [](const auto& x, const auto& y) {
    return x.first == y.first && is_identical(x.second, y.second);
  });
}

/// Adds the trials for one set of the user's data, which may be empty.
class TrialSearch {
 public:
  TrialSearch(const RunModel& original, const Interface& interface, const VerifyOptions& options,
              DataSet given, Reference& reference)
      : original_(original),
        interface_(interface),
        given_(std::move(given)),
        shapes_(options.shapes),
        seed_(options.seed),
        reference_(reference) {
    for (const auto& [name, value] : given_.feeds) shapes_[name] = value.tensor ? value.tensor->dims : Dims();
  }

  void run() {
    std::vector<std::string> rejected;
    const std::vector<Scenario> scenarios = scenarios_for(interface_, given_.feeds);
    for (const Scenario& scenario : scenarios) {
      if (!try_scenario(scenario))
        rejected.push_back(scenario.label.empty() ? "the first choices" : scenario.label);
    }
    if (rejected.size() == scenarios.size()) throw RuntimeFailure(first_failure_);
    for (const std::string& label : rejected) {
      reference_.warnings.push_back(fmt::format(
          "the original does not run with {}, so that was not tested. Pass --test-data if it should", label));
    }
  }

 private:
  bool try_scenario(Scenario scenario) {
    const std::optional<Sizing> first = find_first_size(scenario);
    if (!first) return false;
    const std::vector<Sizing> others = second_sizings(interface_, shapes_, *first);
    const auto is_accepted = [&](const Sizing& sizing) { return try_trial(scenario, "second size", sizing); };
    if (std::ranges::none_of(others, is_accepted)) {
      try_trial(scenario, "other values", *first);
      if (!others.empty() && !std::exchange(has_warned_of_size_, true)) {
        reference_.warnings.emplace_back(
            "the original accepted only one of the sizes that were tried. Test another with --test-shape");
      }
    }
    if (!std::exchange(has_varied_, true)) try_variations(scenario, *first);
    return true;
  }

  std::optional<Sizing> find_first_size(Scenario& scenario) {
    for (const Sizing& sizing : first_sizings(interface_, shapes_)) {
      for (const Spread spread : {Spread::kMixed, Spread::kModest}) {
        scenario.recipe.spread = spread;
        if (try_trial(scenario, "first size", sizing)) return sizing;
      }
    }
    return std::nullopt;
  }

  /// The original need not accept these.
  void try_variations(const Scenario& base, const Sizing& sizing) {
    const auto vary = [&](std::string_view label, auto Recipe::* field, auto value) {
      Scenario scenario = base;
      scenario.recipe.*field = value;
      return try_trial(scenario, label, sizing);
    };
    const auto any_input = [&](auto predicate) { return std::ranges::any_of(interface_.inputs, predicate); };
    vary("positive values", &Recipe::spread, Spread::kPositive);
    if (interface_.has_branches) vary("negative values", &Recipe::spread, Spread::kNegative);
    if (any_input(&InputSpec::is_mask)) vary("padded masks", &Recipe::pads_masks, true);
    if (!given_.feeds.empty()) return;
    for (const Overrides overrides : {Overrides::kFloats, Overrides::kIntegers}) {
      const auto is_overridden = [&](const InputSpec& input) {
        return input.default_value &&
               is_floating(input.default_value->type) == (overrides == Overrides::kFloats);
      };
      if (any_input(is_overridden) && !vary("defaults overridden", &Recipe::overrides, overrides)) {
        reference_.warnings.emplace_back(
            "some inputs were tested only at their defaults. Pass other values with --test-data");
      }
    }
  }

  bool try_trial(const Scenario& scenario, std::string_view variant, const Sizing& sizing) {
    constexpr uint64_t kSeedStride = 1000003;
    std::vector<Trial>& trials = reference_.trials;
    Feeds feeds =
        draw_feeds(interface_, sizing, scenario.recipe, given_.feeds, seed_ * kSeedStride + trials.size());
    if (std::ranges::any_of(trials, [&](const Trial& done) { return are_same_feeds(done.feeds, feeds); })) {
      return true;
    }
    try {
      std::vector<RunValue> outputs = original_(feeds);
      const bool is_all_given = !feeds.empty() && feeds.size() == given_.feeds.size();
      trials.push_back(
          {is_all_given ? given_.label : label_of(scenario, variant), std::move(feeds), std::move(outputs)});
      return true;
    } catch (const RuntimeFailure& failure) {
      if (first_failure_.empty())
        first_failure_ = fmt::format("on {}: {}", shapes_text(feeds), failure.what());
      return false;
    }
  }

  std::string label_of(const Scenario& scenario, std::string_view variant) const {
    std::vector<std::string_view> parts{given_.label, scenario.label, variant};
    std::erase(parts, "");
    return fmt::format("{}", fmt::join(parts, ", "));
  }

  const RunModel& original_;
  const Interface& interface_;
  DataSet given_;
  InputShapes shapes_;
  uint64_t seed_;
  Reference& reference_;
  std::string first_failure_;
  bool has_varied_ = false;
  bool has_warned_of_size_ = false;
};

}  // namespace

Reference make_reference(const RunModel& original, const Interface& interface, const VerifyOptions& options,
                         std::vector<DataSet> sets) {
  if (sets.empty()) sets.emplace_back();
  Reference reference;
  for (DataSet& set : sets) TrialSearch(original, interface, options, std::move(set), reference).run();
  return reference;
}

std::string shapes_text(const Feeds& feeds) {
  constexpr size_t kMostListed = 6;
  std::vector<std::string> parts;
  for (const auto& [name, value] : feeds) {
    parts.push_back(value.tensor ? fmt::format("{}[{}]", name, fmt::join(value.tensor->dims, ",")) : name);
  }
  if (parts.size() > kMostListed) {
    parts.resize(kMostListed);
    parts.emplace_back("...");
  }
  return parts.empty() ? "no inputs" : fmt::format("{}", fmt::join(parts, ", "));
}

}  // namespace onnx_rewrite
