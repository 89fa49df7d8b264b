#include "io/writer.h"

#include "io/file/replace.h"

namespace onnx_rewrite {

StagedOutput::StagedOutput(const OutputPlan& plan, const ProgressSink& progress) {
  constexpr size_t kMaxOpenFiles = 64;
  for (const PlannedFile& planned : plan.files) {
    OutputFile& file = *files_.emplace_back(std::make_unique<OutputFile>(planned.path));
    file.expect_size(planned.content.size());
    for (const ByteChain::Link& link : planned.content.links()) {
      file.append(link.literal);
      if (progress) progress(link.literal.size());
      if (link.payload) file.append(*link.payload, progress);
    }
    file.finish();
    if (files_.size() > kMaxOpenFiles) file.park();
  }
}

void StagedOutput::publish() { publish_together(files_); }

}  // namespace onnx_rewrite
