#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "rewrite/pass.h"

namespace onnx_rewrite {

/// Which passes run. Each field beats those below it, and the table's defaults come last.
struct PassChoice {
  std::map<const Pass*, bool> toggled;
  std::optional<std::set<const Pass*>> only;
  bool optimize = false;
  std::map<std::string_view, const Pass*> given_options;  ///< By the flag's name. Each turns its pass on.
  std::map<const Pass*, bool> by_target;
  bool target_optimizes = false;
  bool has_target = false;

  /// Nothing if the user said nothing about it.
  std::optional<bool> by_user(const Pass& pass) const;
  bool is_on(const Pass& pass) const;

  /// In the order in which they run.
  std::vector<const Pass*> passes() const;

  /// Off by a flag, or by the target.
  std::vector<const Pass*> turned_off() const;

  /// Neither on nor turned off.
  std::vector<const Pass*> unmentioned() const;

  /// The lossy passes that are on only because the target names them.
  std::vector<std::string_view> lossy_by_target() const;

  /// About options that have no effect, or a surprising one.
  std::vector<std::string> warnings(const PassOptions& options) const;
};

}  // namespace onnx_rewrite
