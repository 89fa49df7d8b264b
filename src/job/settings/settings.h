// Options by name, as the command line, Python and C++ give them, and the one resolver for them all.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "job/settings/config_file.h"
#include "job/settings/option_table.h"
#include "job/settings/resolved_settings.h"

namespace onnx_rewrite {

struct GivenValues {
  std::vector<std::string> texts;  ///< One for each use of the option.
  std::string place;               ///< For errors, such as `--config 'a.toml': line 2: --max-outputs`.
};

using GivenOptions = std::map<const Option*, GivenValues>;

struct Settings {
  /// Means `--NAME=TEXT` at the end of the command line. Throws a usage error for an unknown name. The value
  /// is checked by `resolve`.
  const Option& set(std::string_view name, std::string text);

  Scope scope = kForRewrite;
  GivenOptions given;

  // `resolve` reads each file once, since it may be a pipe.
  std::map<std::string, std::vector<ConfigEntry>> configs;
  std::shared_ptr<const Profile> profile;
};

/// Flags beat config files, a later file beats an earlier one, and all of them beat the target's profile.
/// Throws the first mistake, but only after it has applied the rest, so that the caller still knows where
/// to report it and which files to leave alone.
void resolve(Settings settings, ResolvedSettings& resolved);

/// Throws a usage error if the option refuses the value whatever the other options are. Reads no file.
void check_value(const Option& option, const std::string& text);

}  // namespace onnx_rewrite
