// The other models in the output's folder. One that points into a replaced data file still loads, with wrong
// weights.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "io/save/plan.h"

namespace onnx_rewrite {

/// Nothing unless a model is there.
std::optional<SourceFiles> files_of_model_at(const std::filesystem::path& path);

/// Whether a link, of either kind, makes the file known under another name in its folder.
bool has_second_name(const std::filesystem::path& file);

/// Throws if the plan takes a file away from a neighbour. Where the model that is replaced owns that file
/// too, or
/// `--data-name` names it, the caller may well have done with the neighbour, which gets a warning.
void mind_neighbours(const OutputPlan& plan, bool is_data_named, std::vector<std::string>& warnings);

}  // namespace onnx_rewrite
