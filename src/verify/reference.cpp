#include "verify/reference.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <optional>
#include <ranges>
#include <utility>

#include "ir/elements.h"
#include "runtime/runtime.h"
#include "stopwatch.h"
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

bool is_finite(const RunValue& value) {
  const auto numbers = value.tensor ? read_numbers(*value.tensor) : std::nullopt;
  return !numbers || std::ranges::all_of(*numbers, [](double number) { return std::isfinite(number); });
}

bool holds_floats(const InputSpec& input) {
  return input.type && !input.has_default && is_floating(input.type->tensor.element);
}

bool are_same_feeds(const Feeds& a, const Feeds& b) {
  return std::ranges::equal(a, b, [](const auto& x, const auto& y) {
    return x.first == y.first && is_identical(x.second, y.second);
  });
}

/// Adds the trials for one set of the user's data, which may be empty.
class TrialSearch {
 public:
  TrialSearch(const TimedRun& original, const Interface& interface, const VerifyOptions& options,
              DataSet given, Reference& reference)
      : original_(original),
        interface_(interface),
        given_(std::move(given)),
        shapes_(options.shapes),
        seed_(options.seed),
        time_limit_(options.time_limit),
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
    if (rejected.size() == scenarios.size()) {
      if (!last_timeout_.empty()) throw RuntimeTimeout(last_timeout_);
      throw RuntimeFailure(first_failure_);
    }
    for (const std::string& label : rejected) {
      reference_.warnings.push_back(fmt::format(
          "the original does not run with {}, so that was not tested. Pass --test-data if it should", label));
    }
  }

 private:
  enum class Attempt { kAccepted, kRejected, kTimedOut };

  /// Each trial is run about ten times, so generated inputs get this long while there are others to try.
  static constexpr double kPatience = 0.5;

  bool try_scenario(Scenario scenario) {
    const std::optional<Sizing> first = find_first_size(scenario);
    if (!first) return false;
    const std::vector<Sizing> others = second_sizings(interface_, shapes_, *first);
    if (!try_second_size(scenario, others)) {
      try_further(scenario, "other values", *first);
      if (!others.empty() && !std::exchange(has_warned_of_size_, true)) {
        reference_.warnings.emplace_back(
            "the original accepted only one of the sizes that were tried. Test another with --test-shape");
      }
    }
    if (!std::exchange(has_varied_, true)) try_variations(scenario, *first);
    return true;
  }

  /// Where a run is slow, it tries calmer values, then smaller sizes, and only then waits.
  std::optional<Sizing> find_first_size(Scenario& scenario) {
    constexpr int64_t kLeastForSpeed = 3;  // Sizes below it test too little.
    std::vector<Sizing> slow;
    for (const Sizing& sizing : first_sizings(interface_, shapes_)) {
      if (!slow.empty() && (sizing.extent < kLeastForSpeed || !is_smaller(sizing, slow.back()))) continue;
      Attempt attempt = try_first(scenario, Spread::kMixed, sizing, kPatience);
      if (attempt == Attempt::kRejected) attempt = try_first(scenario, Spread::kModest, sizing, kPatience);
      if (attempt == Attempt::kTimedOut) {
        slow.push_back(sizing);
        attempt = try_first(scenario, Spread::kCalm, sizing, kPatience);
      }
      if (attempt == Attempt::kAccepted) return sizing;
    }
    for (const Sizing& sizing : slow | std::views::reverse) {
      Attempt attempt = try_first(scenario, Spread::kMixed, sizing, time_limit_);
      if (attempt != Attempt::kAccepted) attempt = try_first(scenario, Spread::kCalm, sizing, time_limit_);
      if (attempt == Attempt::kAccepted) return sizing;
      if (attempt == Attempt::kTimedOut) break;
    }
    return std::nullopt;
  }

  Attempt try_first(Scenario& scenario, Spread spread, const Sizing& sizing, double seconds) {
    scenario.recipe.spread = spread;
    const Attempt attempt = try_trial(scenario, "first size", sizing, seconds);
    if (attempt == Attempt::kAccepted) usual_seconds_ = reference_.trials.back().seconds;
    return attempt;
  }

  bool try_second_size(const Scenario& scenario, std::span<const Sizing> sizings) {
    const Sizing* slow = nullptr;
    for (const Sizing& sizing : sizings) {
      if (slow && !is_smaller(sizing, *slow)) continue;
      const Attempt attempt = try_further(scenario, "second size", sizing);
      if (attempt == Attempt::kAccepted) return true;
      if (attempt == Attempt::kTimedOut) slow = &sizing;
    }
    return false;
  }

  /// What takes many times as long as the first trial has run away.
  Attempt try_further(const Scenario& scenario, std::string_view variant, const Sizing& sizing) {
    constexpr double kMostSlowdown = 4;
    return try_trial(scenario, variant, sizing, (2 * kPatience) + (kMostSlowdown * usual_seconds_));
  }

  bool is_quick() const { return usual_seconds_ < kPatience / 3; }

  /// The original need not accept these.
  void try_variations(const Scenario& base, const Sizing& sizing) {
    const auto vary = [&](std::string_view label, auto Recipe::* field, auto value) {
      Scenario scenario = base;
      scenario.recipe.*field = value;
      return try_further(scenario, label, sizing) == Attempt::kAccepted;
    };
    const auto any_input = [&](auto predicate) { return std::ranges::any_of(interface_.inputs, predicate); };
    const auto has_range = [](const InputSpec& input) { return input.declared.has_value(); };
    if (is_quick() || any_input(has_range)) vary("positive values", &Recipe::spread, Spread::kPositive);
    if (is_quick() && any_input(holds_floats)) vary("small values", &Recipe::spread, Spread::kCalm);
    const auto may_be_negative = [](const InputSpec& input) {
      return input.type && is_signed_integer(input.type->tensor.element) && !input.range &&
             !input.is_mask() && !input.is_length() && !input.has_default && input.choices.empty();
    };
    if (interface_.has_branches || any_input(may_be_negative))
      vary("negative values", &Recipe::spread, Spread::kNegative);
    if (any_input(&InputSpec::is_mask)) vary("padded masks", &Recipe::padding, Padding::kBehindMasks);
    try_padding(base, Padding::kBeforeMasks, "masks padded in front", sizing);
    if (is_quick()) try_padding(base, Padding::kFirstRow, "a row of zeros", sizing);
    for (const Sizing& longer :
         is_quick() ? long_sizings(interface_, shapes_, sizing) : std::vector<Sizing>()) {
      if (try_further(base, "long inputs", longer) == Attempt::kAccepted) break;
    }
    try_sensitive_values(base, sizing);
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

  void try_padding(Scenario scenario, Padding padding, std::string_view variant, const Sizing& sizing) {
    const size_t before = reference_.trials.size();
    const auto is_padded = [&](const auto& entry) {
      return takes_padding(padding, interface_.input(entry.first, ""), entry.second);
    };
    scenario.recipe.padding = padding;
    if (std::ranges::any_of(sizing.shapes, is_padded)) try_further(scenario, variant, sizing);
    if (reference_.trials.size() > before) reference_.trials.back().is_degenerate = true;
  }

  void try_sensitive_values(const Scenario& base, const Sizing& sizing) {
    size_t landmarks = 0;
    for (const InputSpec& input : interface_.inputs) landmarks = std::max(landmarks, input.landmarks.size());
    Scenario scenario = base;
    // Inputs of a few numbers need several draws to land on both sides.
    constexpr double kWantedNumbers = 32;
    constexpr double kMostDraws = 12;
    const auto draws =
        static_cast<size_t>(std::clamp(kWantedNumbers / total_elements(sizing.shapes), 1.0, kMostDraws));
    for (size_t i = 0; i < landmarks * draws; ++i) {
      scenario.recipe.landmark = i / draws;
      try_unless_it_overflows(scenario, "near the model's constants", sizing);
    }
    scenario = base;
    scenario.recipe.is_large = true;
    if (std::ranges::any_of(sizing.shapes,
                            [&](const auto& entry) {
                              const bool may_be_image = entry.second.size() >= 3;
                              return (is_quick() || may_be_image) &&
                                     takes_large_values(interface_.input(entry.first, ""), entry.second);
                            }) &&
        try_unless_it_overflows(scenario, "large values", sizing))
      reference_.trials.back().is_far_fetched = true;
  }

  /// Returns whether it added a trial.
  bool try_unless_it_overflows(const Scenario& scenario, std::string_view variant, const Sizing& sizing) {
    std::vector<Trial>& trials = reference_.trials;
    const size_t before = trials.size();
    try_further(scenario, variant, sizing);
    if (trials.size() > before && !std::ranges::all_of(trials.back().outputs, is_finite)) trials.pop_back();
    return trials.size() > before;
  }

  Attempt try_trial(const Scenario& scenario, std::string_view variant, const Sizing& sizing,
                    double seconds) {
    constexpr uint64_t kSeedStride = 1000003;
    std::vector<Trial>& trials = reference_.trials;
    Feeds feeds = draw_feeds(interface_, sizing, scenario.recipe, given_.feeds,
                             (seed_ * kSeedStride) + trials.size() + repeats_);
    if (std::ranges::any_of(trials, [&](const Trial& done) { return are_same_feeds(done.feeds, feeds); })) {
      ++repeats_;
      return Attempt::kAccepted;
    }
    const bool is_all_given = !feeds.empty() && feeds.size() == given_.feeds.size();
    if (is_all_given && !last_timeout_.empty()) return Attempt::kTimedOut;
    const auto text_of = [&](const RuntimeFailure& failure) {
      return fmt::format("on {}: {}", shapes_text(feeds), failure.what());
    };
    try {
      Stopwatch stopwatch;
      std::vector<RunValue> outputs =
          original_(feeds, is_all_given ? time_limit_ : std::min(seconds, time_limit_));
      trials.push_back({is_all_given ? given_.label : label_of(scenario, variant), std::move(feeds),
                        std::move(outputs), stopwatch.lap()});
      return Attempt::kAccepted;
    } catch (const RuntimeTimeout& failure) {
      if (is_all_given || seconds >= time_limit_) last_timeout_ = text_of(failure);
      return Attempt::kTimedOut;
    } catch (const RuntimeFailure& failure) {
      if (first_failure_.empty()) first_failure_ = text_of(failure);
      return Attempt::kRejected;
    }
  }

  std::string label_of(const Scenario& scenario, std::string_view variant) const {
    std::vector<std::string_view> parts{given_.label, scenario.label, variant};
    std::erase(parts, "");
    return fmt::format("{}", fmt::join(parts, ", "));
  }

  const TimedRun& original_;
  const Interface& interface_;
  DataSet given_;
  InputShapes shapes_;
  uint64_t seed_;
  double time_limit_;
  Reference& reference_;
  std::string first_failure_;
  std::string last_timeout_;  // Of a run that had the whole limit.
  double usual_seconds_ = 0;
  size_t repeats_ = 0;  // Draws that gave the feeds of an earlier trial.
  bool has_varied_ = false;
  bool has_warned_of_size_ = false;
};

}  // namespace

Reference make_reference(const TimedRun& original, const Interface& interface, const VerifyOptions& options,
                         std::vector<DataSet> sets) {
  if (sets.empty()) sets.emplace_back();
  Reference reference;
  for (DataSet& set : sets) TrialSearch(original, interface, options, std::move(set), reference).run();
  return reference;
}

std::string trial_text(const Trial& trial) {
  return fmt::format("on {} ({})", shapes_text(trial.feeds), trial.label);
}

}  // namespace onnx_rewrite
