#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "cli/completion.h"
#include "options/option.h"

namespace CLI {  // NOLINT(readability-identifier-naming): the library's name.
class App;
}

namespace onnx_rewrite::cli {

/// The part of CLI11 that commands use. Its header takes long to compile, so only one file includes it.
class Parser {
 public:
  /// Given each occurrence's text. It may throw a usage error, to which the option's name is added.
  using Handler = std::function<void(const std::string&)>;

  Parser(const std::string& description, const std::string& usage, const std::string& footer);
  ~Parser();

  /// The heading in the help of the options that follow.
  void start_group(std::string heading) { group_ = std::move(heading); }

  void argument(const std::string& name, std::string& target, const std::string& help);
  void flag(const std::string& names, bool& target, const std::string& help);
  void option(const std::string& name, const std::string& placeholder, Handler handler,
              const std::string& help);

  /// `--NAME` and `--no-NAME`, in any case. The last one given counts.
  void toggle(const std::string& name, std::function<void(bool)> handler, const std::string& help);

  /// For the shell to offer as a first word.
  void mention_command(std::string_view name, std::string_view summary);

  /// Reads `--config` files too. False if the arguments only asked for the help, the version or a
  /// completion, which is then printed.
  bool parse(std::span<const std::string> arguments);

  const std::vector<std::string>& config_paths() const { return config_paths_; }

 private:
  std::vector<Offer> offered_options() const;

  std::unique_ptr<CLI::App> app_;
  std::string group_ = "Options";
  std::vector<std::string> config_paths_;
  std::string completion_shell_;
  std::vector<Offer> commands_;
};

}  // namespace onnx_rewrite::cli
