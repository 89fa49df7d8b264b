// Which data files a file points into, found without loading it as a model.
#pragma once

#include <filesystem>
#include <set>
#include <string>

namespace onnx_rewrite {

/// The locations as written, whether or not they exist. None for a file that is no model or cannot be read.
std::set<std::string> data_locations_in(const std::filesystem::path& file);

/// Goes by the content, not the name.
bool holds_a_model(const std::filesystem::path& file);

}  // namespace onnx_rewrite
