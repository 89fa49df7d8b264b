#include "verify/model_runner.h"

#include <utility>

namespace onnx_rewrite {

std::vector<std::string> output_names(const Model& model) {
  std::vector<std::string> names;
  for (const Declaration& output : model.graph().outputs()) names.emplace_back(output.value->name());
  return names;
}

ModelRunner::ModelRunner(Runtime runtime, const LoadedModel& loaded, const Seeding& seeding,
                         Fallback fallback)
    : runtime_(std::move(runtime)),
      outputs_(output_names(*loaded.model)),
      is_random_(has_random_operators(*loaded.model)),
      path_(loaded.files.model->path()) {
  const bool is_edited = seed_random_operators(*loaded.model, seeding) || fallback == Fallback::kAlwaysCopy;
  if (is_edited || loaded.files.model->is_from_stream() || is_text_model(path_)) {
    open_copy(loaded);
    return;
  }
  try {
    session_ = Session::from_file(runtime_, path_);
  } catch (const RuntimeFailure&) {
    // The runtime refuses some flaws that we repair, some links to data files, and small tensors in
    // those that it needs for shapes.
    if (fallback == Fallback::kNone || (loaded.flaws.empty() && loaded.files.data.empty())) throw;
    open_copy(loaded);
  }
}

void ModelRunner::open_copy(const LoadedModel& loaded) {
  path_ = copy_.emplace(encode_model(*loaded.model, CheckDepth::kNone), loaded.files).path();
  session_ = Session::from_file(runtime_, path_);
}

std::vector<RunValue> ModelRunner::run(const Feeds& feeds) {
  if (!session_) session_ = Session::from_file(runtime_, path_);
  const Session session = *session_;
  if (is_random_) session_.reset();  // Its generators move on, even in a run that fails.
  return session.run(feeds, outputs_);
}

}  // namespace onnx_rewrite
