// Shell completion. The scripts know no option: at each Tab they ask the program, which answers from the
// table that it parses with.
#pragma once

#include <span>
#include <string>
#include <string_view>

namespace onnx_rewrite::cli {

/// A word that a shell may offer.
struct Offer {
  std::string word;
  std::string help;
  std::string placeholder;  ///< Of an option's value, such as `FILE` or `bash|zsh`. Empty if it takes none.
};

/// Throws a usage error for a shell that has none.
std::string_view completion_script(std::string_view shell);

/// A script asks with the words before the cursor, `--complete-word`, and the word at the cursor.
bool is_completion_request(std::span<const std::string> arguments);

/// A line that says `files` if file names fit too, or else `words`. Then `WORD<tab>HELP` for each that fits.
std::string complete(std::span<const std::string> arguments, std::span<const Offer> options,
                     std::span<const Offer> commands);

}  // namespace onnx_rewrite::cli
