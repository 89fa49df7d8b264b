#pragma once

#include <string>
#include <string_view>

namespace onnx_rewrite {

/// The placeholder of an option that takes one list with commas.
inline constexpr std::string_view kListPlaceholder = "LIST";

/// An option as users see it: the flag `--NAME`, a key of a config file, a keyword in Python and a name in
/// C++.
struct OptionSpec {
  std::string_view name;
  std::string_view placeholder;  ///< Of its value, such as `N` or `auto|none`. Empty for a flag.
  std::string help;
  bool is_repeatable = false;    ///< Each value adds to the others, where otherwise the last one counts.
  bool adds_to_profile = false;  ///< The user's values join those of the target's profile, and replace none.
  /// No report may overwrite the file. In a profile, a relative path starts at the profile's folder.
  bool names_input_file = false;

  bool is_flag() const { return placeholder.empty(); }
};

}  // namespace onnx_rewrite
