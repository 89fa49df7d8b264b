#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "cli/parser.h"
#include "rewrite/pass.h"
#include "target/profile.h"

namespace onnx_rewrite::cli {

/// The flags that choose passes, and the passes' own options.
class PassSelection {
 public:
  void declare_options(Parser& parser);

  /// Takes a target's passes and options where no flag says otherwise. Throws if one is unknown or malformed.
  void adopt(const Profile& target);

  /// The lossy passes that are on only because the target names them.
  std::vector<std::string_view> lossy_by_target() const;

  /// In the order in which they run. Warns of an option whose pass is off.
  std::vector<const Pass*> passes() const;
  PassOptions options() const;

 private:
  void add_to_only(const std::string& names);
  std::optional<bool> choice_of_flags(const Pass& pass) const;
  bool is_on(const Pass& pass) const;

  PassOptions options_;
  bool optimize_ = false;
  std::map<const Pass*, bool> toggled_;
  std::map<const Pass*, std::string_view> given_option_;
  std::set<std::string_view> given_names_;
  std::optional<std::set<const Pass*>> only_;
  bool target_optimizes_ = false;
  std::map<const Pass*, bool> by_target_;
};

}  // namespace onnx_rewrite::cli
