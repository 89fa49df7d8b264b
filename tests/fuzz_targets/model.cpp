// A binary or text model through the loader, the default passes, the check and the plan of the output.
#include <string>
#include <vector>

#include "io/encoded_model.h"
#include "io/loader.h"
#include "io/save/plan.h"
#include "passes/pipeline.h"
#include "rewrite/driver.h"
#include "tests/fuzz_targets/target.h"

namespace onnx_rewrite::tests {
namespace {

std::vector<const Pass*> default_passes() {
  std::vector<const Pass*> passes;
  for (const Pass& pass : all_passes()) {
    if (pass.enabled_by == EnabledBy::kDefault) passes.push_back(&pass);
  }
  return passes;
}

bool is_valid(const Model& model) { return !encode_model(model, CheckDepth::kStructure).fault.get(); }

std::string joined(const ByteChain& chain) {
  std::string bytes;
  for (const ByteChain::Link& link : chain.links()) {
    bytes += link.literal;
    if (link.payload) bytes += link.payload->read_all();
  }
  return bytes;
}

void require_to_load(const ByteChain& output) {
  try {
    load_model(open_model(scratch_file("output.onnx", joined(output))));
  } catch (const Error& error) {
    throw Error(ErrorKind::kBadResult, error.what());
  }
}

}  // namespace

void fuzz(std::string_view input) {
  [[maybe_unused]] static const auto data_file = scratch_file("weights.bin", std::string(8192, '\1'));
  const bool is_text = input.starts_with('<');  // No protobuf message begins so.
  const InputFilePtr file = open_model(scratch_file(is_text ? "input.onnxtxt" : "input.onnx", input));
  LoadedModel loaded = load_model(file);
  run_passes(loaded.model, default_passes(), {});
  const EncodedModel encoded = encode_model(*loaded.model, CheckDepth::kStructure);
  const OutputPlan plan =
      plan_output(encoded, loaded.files,
                  {.path = temporary_folder() / "output.onnx", .external_data = ExternalData::kNever});
  if (encoded.fault.get()) {
    require(!is_valid(*load_model(file).model), "a valid model stays valid");
  } else {
    require_to_load(plan.files.back().content);
  }
}

}  // namespace onnx_rewrite::tests
