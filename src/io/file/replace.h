// A model and its data files cannot be replaced in one step. The old ones move to a folder beside the
// model, model first. The new ones come in, model last. Only then is the folder deleted. So a model is
// never beside the wrong data, and whatever a kill interrupts can be undone by moving files back.
#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "io/file/output_file.h"

namespace onnx_rewrite {

/// Keeps other runs from replacing files in the model's folder while it lives, unless one rename is all that
/// there is to do. Throws if a run was killed while it replaced that model.
Descriptor lock_for_replacement(const std::filesystem::path& model, bool has_data_files);

/// Under that lock, publishes finished files of one folder together. The last one is the model.
void publish_together(std::span<const std::unique_ptr<OutputFile>> files);

/// If a run was killed while it replaced `model`: what happened, and how to recover.
std::optional<std::string> interrupted_replacement(const std::filesystem::path& model);

}  // namespace onnx_rewrite
