// Stops rules that never settle. The driver only limits its rounds, and a rule that doubles the graph in
// each would run out of memory first.
#pragma once

#include <cstddef>
#include <string_view>
#include <utility>
#include <vector>

#include "rewrite/pattern/text_rule.h"

namespace onnx_rewrite {

/// One serves all the user's rules for one run.
class LoopDetector {
 public:
  /// For each patch that a rule makes. Throws once the rules have fired too often.
  void note_proposal(const pattern::TextRule& rule, const Node& subject, Context& context);

 private:
  struct Proposal {
    const pattern::TextRule* rule = nullptr;
    const Node* subject = nullptr;
    size_t sweep = 0;
  };

  void count(const Proposal& applied);
  [[noreturn]] void fail_unsettled(std::string_view symptom) const;

  Proposal last_;
  size_t sweeps_ = 0;
  size_t last_busy_sweep_ = 0;
  size_t rounds_ = 0;  // Sweeps in which a patch was applied.
  size_t rewrites_ = 0;
  size_t nodes_at_start_ = 0;
  std::vector<std::pair<const pattern::TextRule*, size_t>> last_rounds_;  // In which each rule fired.
};

}  // namespace onnx_rewrite
