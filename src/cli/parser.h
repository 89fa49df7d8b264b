// The command line, read with CLI11. Its header takes long to compile, so only one file includes it.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "cli/command.h"
#include "cli/completion.h"

namespace onnx_rewrite::cli {

struct HelpText {
  std::string description;
  std::string usage;
  std::string footer;
  std::vector<Offer> commands;  ///< For the shell to offer as a first word.
};

struct CommandLine {
  std::vector<std::string> arguments;
  Settings settings;
  std::optional<std::string> mistake;  ///< The other fields then hold what could be read.
};

/// Nothing if the words only ask for the help, the version or a completion, which is then printed.
std::optional<CommandLine> parse_command_line(std::span<const std::string> words, const CommandSpec& command,
                                              const HelpText& help);

}  // namespace onnx_rewrite::cli
