#pragma once

#include <map>
#include <set>
#include <string>

#include "job/settings/settings.h"

namespace onnx_rewrite {

/// Gives options their values from config files. An option keeps the first values that it gets, so the files
/// come after the flags, from the last to the first.
class ConfigLayers {
 public:
  ConfigLayers(Settings& settings, GivenOptions& given) : settings_(settings), given_(given) {}

  /// Throws a usage error for the first mistake, after it has taken the other lines.
  void add_below(const std::string& path);

 private:
  void add(const ConfigEntry& entry, const std::string& place);
  void add_flag(OptionMatch match, const ConfigEntry& entry, const std::string& place);
  void add_values(const Option& option, const ConfigEntry& entry, const std::string& place);

  Settings& settings_;
  GivenOptions& given_;
  std::set<const Option*> withdrawn_;      // By `no-NAME = false`, which undoes only a `no-NAME = true`.
  std::map<const Option*, size_t> lines_;  // In this file.
  bool ignores_pass_switches_ = false;
};

}  // namespace onnx_rewrite
