// The fields of a report. They are released: add, but never rename or remove. See docs/report.md.
#pragma once

#include <nlohmann/json.hpp>

#include "cli/command.h"
#include "job/rewrite_job.h"

namespace onnx_rewrite::cli {

inline constexpr int kReportSchema = 1;

Json to_json(const ModelFigures& figures);
Json to_json(const Verification& verification);

void add_fields(const RewriteReport& rewrite, Json& report);

}  // namespace onnx_rewrite::cli
