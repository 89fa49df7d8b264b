#include "cli/parser.h"

#include <CLI/CLI.hpp>
#include <utility>

#include "cli/terminal.h"
#include "fail.h"
#include "onnx_rewrite/version.h"

namespace onnx_rewrite::cli {

Parser::Parser(const std::string& description, const std::string& usage, const std::string& footer)
    : app_(std::make_unique<CLI::App>(description, "onnx-rewrite")) {
  app_->usage(usage)->footer(footer);
  app_->set_help_flag("-h,--help", "Show this help")->group(group_);
  app_->set_version_flag("--version", fmt::format("onnx-rewrite {} (ONNX {})", version(), onnx_version()),
                         "Show the version")
      ->group(group_);
  const auto formatter = app_->get_formatter();
  formatter->column_width(32);
  formatter->right_column_width(66);
  formatter->enable_description_formatting(false);
  formatter->enable_footer_formatting(false);
  formatter->enable_default_flag_values(false);
}

Parser::~Parser() = default;

void Parser::argument(const std::string& name, std::string& target, const std::string& help) {
  app_->add_option(name, target, help)->type_name("");
}

void Parser::flag(const std::string& names, bool& target, const std::string& help) {
  app_->add_flag(names, target, help)->group(group_);
}

void Parser::option(const std::string& name, const std::string& placeholder, Handler handler,
                    const std::string& help) {
  const auto handle_all = [name, handler = std::move(handler)](const CLI::results_t& texts) {
    try {
      for (const std::string& text : texts) handler(text);
    } catch (const Error& error) {
      fail(error.kind(), "{}: {}", name, error.what());
    }
    return true;
  };
  app_->add_option(name, handle_all, help)->option_text(placeholder)->take_all()->group(group_);
}

void Parser::toggle(const std::string& name, std::function<void(bool)> handler, const std::string& help) {
  const auto handle = [handler = std::move(handler)](int64_t value) { handler(value > 0); };
  app_->add_flag_function(fmt::format("--{0},!--no-{0}", name), handle, help)->take_last()->group(group_);
}

bool Parser::parse(std::span<const std::string> arguments) {
  try {
    app_->parse(std::vector<std::string>(arguments.rbegin(), arguments.rend()));
    return true;
  } catch (const CLI::CallForHelp&) {
    print(stdout, app_->help());
  } catch (const CLI::CallForVersion& version_request) {
    print(stdout, fmt::format("{}\n", version_request.what()));
  } catch (const CLI::ParseError& error) {
    fail(ErrorKind::kUsage, "{}. See --help", error.what());
  }
  return false;
}

}  // namespace onnx_rewrite::cli
