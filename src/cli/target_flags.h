#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "cli/parser.h"
#include "target/check.h"

namespace onnx_rewrite::cli {

/// `--target` and `--fail-on-fallback`.
class TargetFlags {
 public:
  void declare_options(Parser& parser, const std::string& purpose);

  /// As it was given.
  std::string text() const { return target_.value_or(""); }

  /// The profile's file, if it has one, which no report may replace.
  std::filesystem::path path() const { return target_.value_or(""); }

  /// Null without `--target`. Throws a usage error for any mistake in the profile.
  const Profile* load();

  /// Whether the exit status may be 0. Logs what is amiss.
  bool accepts(const TargetReport& report) const;

 private:
  std::optional<std::string> target_;
  bool fail_on_fallback_ = false;
  std::optional<Profile> profile_;
};

}  // namespace onnx_rewrite::cli
