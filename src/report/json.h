// The fields of a report. They are released: add, but never rename or remove. See docs/report.md.
#pragma once

#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <string_view>

#include "job/rewrite_job.h"
#include "report/json_fwd.h"

namespace onnx_rewrite {

/// The fields that every command has.
Json start_report(std::string_view command, int exit_status, const std::optional<std::string>& error);

Json to_json(const ModelFigures& figures);
Json to_json(const Verification& verification);
Json to_json(const TargetReport& report);
Json to_json(const Source& source);

void add_fields(const RewriteReport& rewrite, Json& report);

}  // namespace onnx_rewrite
