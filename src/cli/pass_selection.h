#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "cli/parser.h"
#include "rewrite/pass.h"

namespace onnx_rewrite::cli {

/// The flags that choose passes, and the passes' own options.
class PassSelection {
 public:
  void declare_options(Parser& parser);

  /// In the order in which they run. Warns of an option whose pass is off.
  std::vector<const Pass*> passes() const;
  PassOptions options() const;

 private:
  void declare_pass_option(Parser& parser, std::string_view pass, const std::string& name,
                           const std::string& placeholder, Parser::Handler handler, const std::string& help);
  void add_to_only(const std::string& names);
  bool is_on(const Pass& pass) const;

  PassOptions options_;
  bool optimize_ = false;
  std::map<const Pass*, bool> toggled_;
  std::map<const Pass*, std::string> given_option_;
  std::optional<std::set<const Pass*>> only_;
};

}  // namespace onnx_rewrite::cli
