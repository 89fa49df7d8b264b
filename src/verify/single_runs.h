// What a model of a fixed batch size gives for a batch of another size, from several runs.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "interface/interface_map.h"
#include "runtime/run_value.h"

namespace onnx_rewrite {

using RunModel = std::function<std::vector<RunValue>(const Feeds&)>;

/// Splits the feeds into batches of the old size, and joins the outputs. The last batch is filled up with
/// samples from the start. Results beyond `output_names` are those of the first batch. Throws
/// `RuntimeFailure` if the feeds hold different numbers of samples.
std::vector<RunValue> run_in_old_batches(const RunModel& run, const BatchChange& batch, const Feeds& feeds,
                                         std::span<const std::string> output_names);

}  // namespace onnx_rewrite
