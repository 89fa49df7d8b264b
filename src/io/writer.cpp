#include "io/writer.h"

#include <sys/stat.h>

#include "io/file/paths.h"
#include "io/file/replace.h"

namespace onnx_rewrite {
namespace {

std::unique_ptr<TemporaryPath> make_hidden_folder(const std::filesystem::path& parent) {
  auto folder = std::make_unique<TemporaryPath>(unused_path_in(parent));
  if (::mkdir(folder->get().c_str(), 0700) != 0) fail_system("create a folder in", parent.native());
  return folder;
}

}  // namespace

StagedOutput::StagedOutput(const OutputPlan& plan, const ProgressSink& progress)
    : has_data_files_(plan.files.size() > 1 || !plan.reused.empty()) {
  for (const PlannedFile& planned : plan.files) {
    OutputFile& file = *files_.emplace_back(std::make_unique<OutputFile>(planned.path));
    file.expect_size(planned.content.size());
    for (const ByteChain::Link& link : planned.content.links()) {
      file.append(link.literal);
      if (progress) progress(link.literal.size());
      if (link.payload) file.append(*link.payload, progress);
    }
    // A data file of a new name replaces nothing itself, but the old model is given up for it.
    file.finish(entry_exists(planned.path) ? planned.path : plan.files.back().path);
    if (files_.size() > kMaxOpenFiles) file.park();
  }
}

std::filesystem::path StagedOutput::expose() {
  const std::filesystem::path& model = files_.back()->path();
  folder_ = make_hidden_folder(folder_of(model));
  for (const auto& file : files_) file->park_at(folder_->get() / file->path().filename());
  return folder_->get() / model.filename();
}

void StagedOutput::publish(const std::function<void()>& last_check) {
  const Descriptor lock = lock_for_replacement(files_.back()->path(), has_data_files_);
  last_check();
  publish_together(files_);
}

ScratchModel::ScratchModel(const EncodedModel& model, const SourceFiles& source, ExternalData storage)
    : folder_(make_hidden_folder(temporary_folder())),
      staged_(plan_output(model, source, {.path = folder_->get() / "model.onnx", .external_data = storage}),
              {}),
      path_(staged_.expose()) {}

}  // namespace onnx_rewrite
