// Messages on standard error. They may hold names from a model.
#pragma once

#include <string_view>

namespace onnx_rewrite::cli {

void set_up_log(bool quiet, bool verbose);

void log_error(std::string_view message);
void log_warning(std::string_view message);

/// Shown only with -v.
void log_detail(std::string_view message);

}  // namespace onnx_rewrite::cli
