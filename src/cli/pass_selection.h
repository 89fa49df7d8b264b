#pragma once

#include <string>
#include <vector>

#include "cli/parser.h"
#include "job/pass_choice.h"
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

  /// In the order in which they run.
  std::vector<const Pass*> passes() const { return choice().passes(); }
  PassOptions options() const;

  /// Of options that have no effect, or a surprising one.
  std::vector<std::string> warnings() const;

 private:
  void add_to_only(const std::string& names);
  PassChoice choice() const;

  PassOptions options_;
  PassChoice choice_;
};

}  // namespace onnx_rewrite::cli
