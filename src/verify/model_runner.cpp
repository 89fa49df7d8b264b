#include "verify/model_runner.h"

#include <fmt/format.h>

#include "io/writer.h"

namespace onnx_rewrite {

std::vector<std::string> output_names(const Model& model) {
  std::vector<std::string> names;
  for (const Declaration& output : model.graph().outputs()) names.emplace_back(output.value->name());
  return names;
}

ModelRunner::ModelRunner(const Setup& setup, const LoadedModel& loaded, Fallback fallback,
                         std::string_view role)
    : setup_(setup), loaded_(loaded), fallback_(fallback), role_(role) {
  const InputFile& file = *loaded.files.model;
  if (seed_random_operators(*loaded.model, setup.seeding) || file.is_from_stream() ||
      is_text_model(file.path()))
    fallback_ = Fallback::kAlwaysCopy;
}

IsolatedSession ModelRunner::open(Optimizer optimizer) const {
  const std::string_view purpose = optimizer == Optimizer::kOff ? "" : " in a default session";
  try {
    if (fallback_ != Fallback::kAlwaysCopy)
      return open_file(loaded_.files.model->path(), optimizer, {}, purpose);
  } catch (const RuntimeFailure&) {
    // The runtime refuses some flaws that we repair, some links to data files, and small tensors in
    // those that it needs for shapes.
    if (fallback_ == Fallback::kNone || (loaded_.flaws.empty() && loaded_.files.data.empty())) throw;
  }
  return open(with_probes(model(), {}), purpose, optimizer);
}

IsolatedSession ModelRunner::open(const ProbedModel& probed, std::string_view purpose,
                                  Optimizer optimizer) const {
  const ScratchModel copy(probed.model, loaded_.files);
  return open_file(copy.path(), optimizer, probed.outputs, purpose);
}

IsolatedSession ModelRunner::open_file(const std::filesystem::path& path, Optimizer optimizer,
                                       std::span<const std::string> probes, std::string_view purpose) const {
  constexpr double kRunsPerLoad = 10;
  std::vector<std::string> outputs = output_names(model());
  outputs.insert(outputs.end(), probes.begin(), probes.end());
  const auto tick = [show = setup_.options.show_progress,
                     text = fmt::format("running {}{}", role_, purpose)] {
    if (show) show(text);
  };
  tick();
  return {setup_.runtime, path, optimizer, outputs, {kRunsPerLoad * setup_.options.time_limit, tick}};
}

}  // namespace onnx_rewrite
