#include "verify/original.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <utility>

#include "analysis/operators/axes.h"
#include "analysis/walk.h"
#include "fail.h"
#include "interface/value_names.h"
#include "ir/elements.h"
#include "verify/compare.h"
#include "verify/weak_outputs.h"

namespace onnx_rewrite {
namespace {

/// Of the inner values that are kept of one trial.
constexpr uint64_t kBytesToKeep = uint64_t{160} << 20;

std::string_view advice_on_load_failure(std::string_view message) {
  const auto says = [&](std::string_view words) { return message.find(words) != std::string_view::npos; };
  if (says("IR version") || says("official support for domain"))
    return "Pass --ort-library with a newer ONNX Runtime";
  if (says("not a registered function/op") || says("No Op registered"))
    return "Pass --custom-ops with the library that has this operator";
  if (says("Could not find an implementation"))
    return "Pass --ort-library with a runtime that has this kernel";
  return "'onnx-rewrite check --full-check' says whether the model is valid";
}

/// Each under its input's name.
std::map<std::string, Dims> checked_test_shapes(const Interface& interface,
                                                const std::map<std::string, Dims>& given) {
  constexpr std::string_view kOption = "--test-shape";
  std::map<std::string, Dims> shapes;
  for (const auto& [name, dims] : given) {
    const InputSpec& input = name.empty() ? interface.only_input(kOption) : interface.input(name, kOption);
    require_fitting_shape(input, dims, kOption);
    if (shapes.try_emplace(input.name, dims).first->second != dims)
      fail(ErrorKind::kUsage, "{}: '{}' is given two shapes. Leave one out", kOption, input.name);
  }
  return shapes;
}

AssumedRanges with_old_names(AssumedRanges ranges, const InterfaceMap& edits) {
  for (AssumedRange& range : ranges) range.input = edits.old_name(range.input);
  return ranges;
}

/// Test data is often older than a `--rename`.
std::vector<DataSet> read_data_by_either_name(std::span<const std::filesystem::path> paths,
                                              Interface interface, const InterfaceMap& edits) {
  try {
    return read_test_data(paths, interface);
  } catch (const Error&) {
    if (edits.new_names.empty()) throw;
  }
  for (InputSpec& input : interface.inputs) input.name = edits.old_name(input.name);
  std::vector<DataSet> sets = read_test_data(paths, interface);
  for (DataSet& set : sets) {
    for (auto& [name, value] : std::exchange(set.feeds, {}))
      set.feeds[edits.new_name(name)] = std::move(value);
  }
  return sets;
}

bool has_if(const Model& model) {
  return count_nodes_if(model.graph(), [](const Node& node) { return node.is("If"); }) > 0;
}

std::string branch_text(const Graph& branch) {
  const Node& owner = *branch.owner();
  const bool is_then = owner.attribute_or<const Graph*>("then_branch", nullptr) == &branch;
  return fmt::format("the {} branch of '{}'", is_then ? "then" : "else", owner.label());
}

}  // namespace

void fail_unverified(std::string_view why, std::string_view way_out) {
  fail(ErrorKind::kUnreadableInput, "nothing was verified: {}. {}", why, way_out);
}

Original::Original(Runtime runtime, LoadedModel loaded, const Model& candidate, const VerifyOptions& options,
                   InterfaceMap edits)
    : loaded_(std::move(loaded)),
      setup_{std::move(runtime), options, choose_seeding(model(), candidate, options.seed)},
      edits_(std::move(edits)),
      bridge_(model(), candidate, edits_),
      paths_(model()) {
  require_fitting_ranges(model(), with_old_names(options.ranges, edits_));
  const Interface interface = read_interface(model(), candidate, options.ranges, edits_);
  setup_.options.shapes = checked_test_shapes(interface, options.shapes);
  for (const InputSpec& input : interface.inputs) {
    if (input.is_pinned && pinned_input_.empty()) pinned_input_ = input.name;
    if (input.type || input.has_default) continue;
    fail_unverified(fmt::format("the input '{}' is neither a tensor nor a sequence of tensors", input.name),
                    "Compare the two models in your own program");
  }
  if (bridge_.outputs().empty())
    fail_unverified("the original has no outputs", "Export it with those that you need");
  const ValueNames names(model());
  for (const std::string& name : bridge_.outputs()) outputs_.push_back(names.find(edits_.old_name(name)));
  using enum ModelRunner::Fallback;
  runner_ = std::make_unique<ModelRunner>(
      setup_, loaded_, bridge_.prepare(*loaded_.model) ? kAlwaysCopy : kCopy, "the original");
  find_trials(interface);
  if (!edits_.extents.empty()) {
    reference_.warnings.push_back(
        fmt::format("the original takes only one size of '{}', so it was run with that size left open",
                    edits_.extents.begin()->first));
  }
  run_default_session();
  look_inside(candidate);
}

void Original::find_trials(const Interface& interface) {
  std::vector<DataSet> sets = read_data_by_either_name(setup_.options.data, interface, edits_);
  std::optional<IsolatedSession> session;
  try {
    session = runner_->open(Optimizer::kOff);
  } catch (const RuntimeFailure& failure) {
    fail_unverified(
        fmt::format("ONNX Runtime {} cannot load the original: {}", setup_.runtime.version(), failure.what()),
        advice_on_load_failure(failure.what()));
  }
  const TimedRun timed_run = [&](const Feeds& feeds, double seconds) {
    return bridge_.run([&](const Feeds& own) { return session->run(own, seconds); }, feeds);
  };
  try {
    reference_ = make_reference(timed_run, interface, setup_.options, std::move(sets));
    for (Trial& trial : reference_.trials) bridge_.hand_over(trial);
    require_same_again(*session, trials().front());
  } catch (const RuntimeTimeout& failure) {
    fail_unverified(fmt::format("the original is too slow {}", failure.what()),
                    "Raise the limit with --test-timeout, or pass --test-shape or --test-data");
  } catch (const RuntimeFailure& failure) {
    fail_unverified(fmt::format("the original does not run {}", failure.what()),
                    "Pass sizes that it accepts with --test-shape, or values with --test-data");
  }
}

void Original::require_deterministic(const Trial& trial) const {
  IsolatedSession session = runner_->open(Optimizer::kOff);
  require_same_again(session, trial);
}

void Original::require_same_again(IsolatedSession& session, const Trial& trial) const {
  const std::vector<RunValue> again = run(session, trial).outputs;
  for (size_t i = 0; i < again.size(); ++i) {
    if (is_identical(trial.outputs[i], again[i])) continue;
    fail_unverified(
        fmt::format("the original is not deterministic: two runs {} give different values of '{}'",
                    trial_text(trial), bridge_.outputs()[i]),
        "Pass inputs that turn its randomness off with --test-data");
  }
}

/// The result is held only to what the original can do.
void Original::run_default_session() {
  try {
    IsolatedSession session = runner_->open(Optimizer::kWithPrepacking);
    for (Trial& trial : reference_.trials) trial.default_outputs = run(session, trial).outputs;
  } catch (const RuntimeFailure& failure) {
    reference_.warnings.push_back(fmt::format(
        "the original fails in a default session, so those were not compared: {}", failure.what()));
  }
}

void Original::look_inside(const Model& candidate) {
  std::vector<SharedValue> shared;
  // A batch that is run in parts has no inner values of the candidate's shapes.
  if (edits_.batches.empty()) shared = find_shared_values(model(), paths_, candidate, edits_);
  const bool has_blind_output =
      std::ranges::any_of(counting(std::ssize(outputs_)), [&](int64_t i) { return is_blind(i); });
  if (!has_blind_output && std::ranges::none_of(shared, &SharedValue::is_edge)) shared.clear();
  if (shared.empty() && !has_if(model())) return;
  try {
    const auto bytes = survey(shared);
    const std::vector<const Value*> values = choose_within(kBytesToKeep, shared, bytes.front());
    std::vector<bool> fits;
    for (const auto& sizes : bytes) {
      uint64_t total = 0;
      for (const Value* value : values) total += sizes.at(value);
      fits.push_back(total <= 2 * kBytesToKeep);
    }
    if (!values.empty()) keep_values(values, fits);
  } catch (const RuntimeFailure& failure) {
    inner_values_.clear();
    reference_.warnings.push_back(fmt::format("no inner value was compared: {}", failure.what()));
  }
}

/// Notes the branches that never run, and returns the bytes of each value in each trial.
std::vector<std::unordered_map<const Value*, uint64_t>> Original::survey(
    std::span<const SharedValue> shared) {
  ProbePlan plan{.marks_branches = true};
  for (const SharedValue& value : shared) plan.shapes.push_back(value.original);
  const ProbedModel probed = with_probes(model(), plan);
  IsolatedSession session = runner_->open(probed, ", for the sizes of its values");
  ShapeAnalysis shapes(model());
  std::vector<std::unordered_map<const Value*, uint64_t>> bytes;
  std::map<const Graph*, bool> has_run;
  for (const Trial& trial : trials()) {
    const std::vector<RunValue> probes = run(session, trial).probes;
    auto probe = probes.begin();
    auto& sizes = bytes.emplace_back();
    for (const Value* value : plan.shapes)
      sizes[value] = raw_size(shapes.element_type(*value), *read_integers(*(probe++)->tensor)).value_or(0);
    for (const ProbedModel::Gauge& gauge : probed.gauges)
      has_run[gauge.branch] |= unpack_numbers(*(probe++)->tensor).front() > 0;
  }
  for (const ProbedModel::Gauge& gauge : probed.gauges) {
    const auto around = has_run.find(gauge.branch->parent());
    if (!has_run[gauge.branch] && (around == has_run.end() || around->second))
      branches_not_run_.push_back(branch_text(*gauge.branch));
  }
  return bytes;
}

void Original::keep_values(const std::vector<const Value*>& values, const std::vector<bool>& fits) {
  IsolatedSession session =
      runner_->open(with_probes(model(), {.contents = values}), ", for its inner values");
  for (const Value* value : values)
    inner_values_.push_back({.value = value, .contents = std::vector<TensorPtr>(trials().size())});
  for (size_t trial = 0; trial < trials().size(); ++trial) {
    if (!fits[trial]) continue;
    const std::vector<RunValue> probes = run(session, trials()[trial]).probes;
    for (size_t i = 0; i < probes.size(); ++i) {
      const Tensor& tensor = *probes[i].tensor;
      inner_values_[i].type = tensor.type;
      (trials()[trial].is_far_fetched ? inner_values_[i].overflows_far_out : inner_values_[i].holds_mask) |=
          holds_mask(tensor);
      inner_values_[i].contents[trial] =
          std::make_shared<Tensor>(Tensor{tensor.type, tensor.dims, spool_.keep(tensor.bytes)});
    }
  }
  for (InnerValue& inner : inner_values_)
    inner.is_telling = paths_.of(*inner.value).carries_data && is_telling(inner.contents);
}

bool Original::is_blind(size_t output) const {
  const auto is_fed = [](const Trial& trial) { return !trial.feeds.empty(); };  // Inputs may all be fixed.
  return std::ranges::any_of(trials(), is_fed) && paths_.of(*outputs_[output]).carries_data &&
         hides_errors(weakness_of(output, trials()));
}

double Original::time_for(const Trial& trial) const {
  constexpr double kMostSlowdown = 10;
  return std::max(setup_.options.time_limit, kMostSlowdown * trial.seconds);
}

IsolatedSession Original::open_jittered(Rounding rounding, int sample, const ProbePlan& plan) const {
  ShapeAnalysis shapes(model());
  ProbePlan jittered = jitter_plan(paths_, shapes, rounding, sample);
  jittered.contents = plan.contents;
  jittered.replaced = plan.replaced;
  return runner_->open(with_probes(model(), jittered), " with other roundings");
}

ProbedRun Original::run(IsolatedSession& session, const Trial& trial, const Feeds& further_feeds) const {
  const auto run_once = [&](Feeds own) {
    own.insert(further_feeds.begin(), further_feeds.end());
    return session.run(own, time_for(trial));
  };
  std::vector<RunValue> results = bridge_.run(run_once, trial.original_feeds);
  std::vector<RunValue> probes(results.begin() + std::ssize(outputs_) + std::ssize(edits_.cut_inputs),
                               results.end());
  results.resize(outputs_.size());
  return {std::move(results), std::move(probes)};
}

}  // namespace onnx_rewrite
