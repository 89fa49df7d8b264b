// Every option of every command. The flags, the help, config files, profiles and the library all read this.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "options/option.h"

namespace onnx_rewrite {

struct Pass;
struct ResolvedSettings;

/// The commands that take an option, as bits.
enum Scope : unsigned {
  kForRewrite = 1U << 0U,
  kForCheck = 1U << 1U,
  kForVerify = 1U << 2U,
  kForInspect = 1U << 3U,
  kForRules = 1U << 4U,
  kForListings = 1U << 5U,  ///< `passes` and `targets`.
};

struct Option : OptionSpec {
  /// Parses one value and stores it, or throws a usage error. A flag gets `true` or `false`.
  using Setter = std::function<void(ResolvedSettings&, const std::string& text)>;

  Setter set;
  unsigned scopes = 0;
  std::string_view group;         ///< Its heading in the help.
  std::string_view short_flag;    ///< Such as `-O`.
  const Pass* owner = nullptr;    ///< The pass that it turns on.
  bool is_pass_switch = false;    ///< `--NAME`, with the opposite `--no-NAME`.
  bool fits_profile = false;      ///< A profile's [options] may give it.
  bool needs_verify = false;      ///< A rewrite takes it only with `--verify`.
  bool depends_on_files = false;  ///< Its value cannot be checked until the files of other options are read.
};

/// In the order of the help, which is also the order in which their values are applied.
std::span<const Option> all_options();

struct OptionMatch {
  const Option* option = nullptr;  ///< Null if the command has none of that name.
  bool is_negated = false;         ///< The name was `no-PASS`.
};

/// `name` has no dashes in front. It may be in any case, and have `_` for `-`.
OptionMatch find_option(std::string_view name, Scope scope);

}  // namespace onnx_rewrite
