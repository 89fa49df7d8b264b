#include "job/replay/loadable.h"

#include <algorithm>
#include <deque>
#include <functional>
#include <utility>

#include "analysis/operators/schemas.h"
#include "analysis/walk.h"
#include "fail.h"
#include "io/file/paths.h"
#include "io/writer.h"
#include "ir/runtime_operators.h"
#include "job/interface_flaws.h"
#include "job/replay/graph_windows.h"
#include "job/replay/without_weights.h"
#include "job/target_standing.h"
#include "job/validity.h"

namespace onnx_rewrite {
namespace {

constexpr uint64_t kMostBytesToLoad = uint64_t{16} << 20;

bool has_node(const Model& model, const std::function<bool(const Node&)>& test) {
  return count_nodes_if(model, test) > 0;
}

bool is_long(const Model& model) {
  return std::cmp_greater(std::ranges::distance(model.graph().nodes()), 2 * kWindowNodes);
}

/// ONNX cannot type its results for the function's callers.
bool is_foreign_in_function(const Node& node) { return node.graph().function() && node.op().is_foreign(); }

bool is_plugin(const Node& node) {
  const Operator& op = node.op();
  return op.is_foreign() && !is_onnx_operator(op.domain, op.name) && !is_runtime_operator(op.domain, op.name);
}

std::shared_ptr<ShapeAnalysis> shapes_of(const RewrittenModel& result) {
  return result.pipeline.shapes ? result.pipeline.shapes
                                : std::make_shared<ShapeAnalysis>(*result.loaded.model);
}

bool may_fold_to_huge_tensor(const Model& model, ShapeAnalysis& shapes) {
  return has_node(model, [&](const Node& node) {
    if (!node.is_one_of({"ConstantOfShape", "Expand", "Range", "Tile"}) || !node.output(0)) return false;
    const std::optional<Dims> dims = known_numbers(shapes.of(*node.output(0)).shape);
    return dims && raw_size(shapes.element_type(*node.output(0)), *dims).value_or(0) > 4 * kMostBytesToLoad;
  });
}

/// The optimizer minds how a branch's weights are stored.
ExternalData storage_of(const SaveOptions& save) {
  if (save.external_data == ExternalData::kNever || is_stream(save.path)) return ExternalData::kNever;
  return save.demand_data_files() ? ExternalData::kAlways : ExternalData::kAuto;
}

/// The runtime starts with the path and the signature of its own source code.
std::string gist_of(const std::string& fault) {
  constexpr size_t kLongest = 240;
  const size_t start = fault.size() > kLongest ? fault.find(' ', fault.size() - kLongest) : std::string::npos;
  return start == std::string::npos ? fault : "..." + fault.substr(start);
}

}  // namespace

LoadCheck::LoadCheck(const RewrittenModel& result, const RewriteRequest& request)
    : input_(result.loaded.files.model),
      runtime_options_(request.pass_options.runtime),
      storage_(storage_of(request.save)),
      is_large_(result.loaded.files.total_size() > kMostBytesToLoad) {
  without_passes_ = request;
  without_passes_.passes.clear();
  if (request.check == CheckDepth::kNone) return;
  const Model& model = *result.loaded.model;
  // A user's rule may bring in an operator that only another runtime has.
  if (result.pipeline.fidelity() >= Fidelity::kUnproven && has_node(model, is_plugin)) return;
  const bool has_subgraphs = has_nested_graphs(model);
  const bool states_sizes = !result.pinned.empty() || result.pipeline.fired(&Pass::states_shapes);
  const bool is_reworked = states_sizes || result.pipeline.fired(is_opt_in);
  infers_ =
      states_sizes || (is_reworked && !model.functions().empty() && has_node(model, is_foreign_in_function));
  has_exposed_branches_ = has_subgraphs && (states_sizes || result.pipeline.fired(&Pass::reveals_shapes));
  // Small weights leave their data file, which the optimizer can notice in a branch.
  if (is_reworked || request.verify || (has_subgraphs && !result.loaded.files.data.empty()))
    optimizer_ =
        may_fold_to_huge_tensor(model, *shapes_of(result)) ? Optimizer::kWithoutFolding : Optimizer::kOn;
}

std::optional<Refusal> LoadCheck::find_fault(const RewrittenModel& candidate) {
  if (candidate.runtime_bug) return candidate.runtime_bug;
  if (auto fault = find_new_race(candidate)) return fault;
  if (auto fault = find_inference_fault(*candidate.loaded.model)) return fault;
  try {
    return optimizer_ ? find_load_fault(candidate) : std::nullopt;
  } catch (const Error& error) {
    // Nobody asked for a test load, so the job does not depend on a library or a temporary folder for it.
    if (error.kind() != ErrorKind::kEnvironment) throw;
    if (has_exposed_branches_ || !runtime_options_.library.empty())
      warning_ = fmt::format("the test load in ONNX Runtime was left out: {}", error.what());
    optimizer_.reset();
    return std::nullopt;
  }
}

std::optional<Refusal> LoadCheck::find_new_race(const RewrittenModel& candidate) {
  if (!leaves_a_race(candidate)) return std::nullopt;
  if (!input_has_race_)
    input_has_race_ = standing_of(load_rewritten(input_, without_passes_, {}), without_passes_).has_race;
  if (*input_has_race_) return std::nullopt;
  return decline(kTargetCode, "an upload could overwrite a tensor whose reader cannot be made to wait");
}

std::optional<Refusal> LoadCheck::find_inference_fault(const Model& model) {
  const std::optional<std::string> fault = infers_ ? check_fault(model, CheckDepth::kFull) : std::nullopt;
  if (fault) infers_ = !check_fault(*load_model(input_).model, CheckDepth::kFull);
  if (!fault || !infers_) return std::nullopt;
  return decline("full-check", "the model would not load with strict shape inference: {}", *fault);
}

std::optional<Refusal> LoadCheck::find_load_fault(const RewrittenModel& candidate) {
  while (optimizer_) {
    const TestLoad outcome = load(candidate, *optimizer_, storage_);
    if (outcome.loads()) break;
    if (!outcome.fails()) {
      warning_ = "the test load in ONNX Runtime could not be finished. Check that the result loads";
      break;
    }
    is_input_known_to_load_ = is_input_known_to_load_ || input_loads(*optimizer_);
    if (is_input_known_to_load_) {
      return decline("runtime-load", "the model would not load in ONNX Runtime {}: {}", runtime().version(),
                     gist_of(outcome.fault));
    }
    // The result is held only to what the input can do.
    optimizer_ = optimizer_ == Optimizer::kOff ? std::nullopt : std::optional(Optimizer::kOff);
  }
  return std::nullopt;
}

bool LoadCheck::loads_input_and(const EncodedModel& result, const SourceFiles& files) {
  return input_loads(Optimizer::kOff) && load(result, files, Optimizer::kOff, storage_).loads();
}

bool LoadCheck::input_loads(Optimizer optimizer) {
  const RewrittenModel repaired{load_repaired(input_)};
  // Its own files come first, since the way that they store a weight can decide it.
  const bool tries_files = !is_large_ && !is_long(*repaired.loaded.model) && !input_->is_from_stream();
  if (tries_files && test_load(runtime(), {input_->path()}, optimizer).loads()) return true;
  return load(repaired, optimizer, ExternalData::kAuto).loads();
}

TestLoad LoadCheck::load(const RewrittenModel& result, Optimizer optimizer, ExternalData storage) {
  const LoadedModel& loaded = result.loaded;
  if (!is_long(*loaded.model))
    return load(encode_model(*loaded.model, CheckDepth::kNone), loaded.files, optimizer, storage);
  const Windows windows = cut_windows(*loaded.model, *shapes_of(result));
  std::deque<ScratchModel> copies;
  std::vector<std::filesystem::path> paths;
  paths.reserve(windows.models.size());
  for (const EncodedModel& window : windows.models)
    paths.push_back(copies.emplace_back(window, loaded.files, ExternalData::kNever).path());
  TestLoad outcome = load_in_child(paths, optimizer);
  if (outcome.loads() && windows.is_incomplete) {
    warning_ =
        "the test load in ONNX Runtime took only a part of so long a graph. Check that the result loads";
  }
  return outcome;
}

TestLoad LoadCheck::load(const EncodedModel& model, const SourceFiles& files, Optimizer optimizer,
                         ExternalData storage) {
  const ScratchModel copy(is_large_ ? without_weights(model) : model, files, storage);
  runtime();  // It loads while the checker runs, which has to end before the fork.
  model.fault.wait();
  return load_in_child({copy.path()}, optimizer);
}

TestLoad LoadCheck::load_in_child(const std::vector<std::filesystem::path>& paths, Optimizer optimizer) {
  const Runtime& library = runtime();
  prepare_checker().wait();  // The child must not inherit a lock that another thread holds.
  has_loaded_ = true;
  return test_load(library, paths, optimizer);
}

const Runtime& LoadCheck::runtime() { return runtime_ ? *runtime_ : runtime_.emplace(runtime_options_); }

}  // namespace onnx_rewrite
