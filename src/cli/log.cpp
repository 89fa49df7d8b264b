#include "cli/log.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/ansicolor_sink.h>

#include <memory>

#include "cli/terminal.h"
#include "report/layout.h"

namespace onnx_rewrite::cli {
namespace {

spdlog::logger make_logger() {
  const auto colour = wants_colour(stderr) ? spdlog::color_mode::always : spdlog::color_mode::never;
  spdlog::logger made("onnx-rewrite", std::make_shared<spdlog::sinks::ansicolor_stderr_sink_mt>(colour));
  made.set_pattern("%n: %^%l%$: %v");
  made.set_level(spdlog::level::warn);
  return made;
}

spdlog::logger& logger() {
  static spdlog::logger instance = make_logger();
  return instance;
}

void log(spdlog::level::level_enum level, std::string_view message) {
  logger().log(level, printable(message));
}

}  // namespace

void set_up_log(bool quiet, bool verbose) {
  if (quiet) logger().set_level(spdlog::level::err);
  if (verbose) logger().set_level(spdlog::level::info);
}

void log_error(std::string_view message) { log(spdlog::level::err, message); }

void log_warning(std::string_view message) { log(spdlog::level::warn, message); }

void log_detail(std::string_view message) { log(spdlog::level::info, message); }

}  // namespace onnx_rewrite::cli
