// A pass is a named set of rules, or one edit of the whole model.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "options/option.h"
#include "rewrite/rule.h"

namespace onnx_rewrite {

struct PassReport;

/// In the order in which they run.
enum class Phase {
  kInterface,  ///< Each pass edits the inputs and outputs once, before sizes are pinned.
  kPrepare,    ///< Each pass edits the whole model once.
  kOptimize,   ///< The passes repeat until none fires.
  kPrecision,  ///< Its passes change element types, once the phase before has settled.
  kLower,      ///< Its rules see only what the target rejects. The phase before cleans up after them.
  kSchedule,   ///< Each pass orders the nodes of the whole model. The phases before clean up after it.
  kAnnotate,   ///< Each pass edits the whole model once.
};

enum class EnabledBy { kDefault, kOptimize, kTarget, kFlag };

/// What to tell a user who did not ask for a pass that plainly applies. A count goes before the sentence.
struct Suggestion {
  bool (*applies_to)(const Node&) =
      nullptr;  ///< Sees every node of a default run, so it reads no weight or shape.
  std::string_view for_one;
  std::string_view for_many;
};

/// Giving it turns its pass on. A profile's [options] may give it too.
struct PassOption {
  OptionSpec spec;
  /// Parses one value and stores it, or throws a usage error. For a flag, it is called only if that is on.
  void (*set)(PassOptions&, const std::string& text) = nullptr;
};

struct Pass {
  std::string_view name;
  std::string_view summary;
  Fidelity fidelity = Fidelity::kExact;  ///< That of its weakest rule.
  EnabledBy enabled_by = EnabledBy::kFlag;
  Phase phase = Phase::kOptimize;

  /// A node is shown to them in turn, until one gives a patch that is accepted.
  std::vector<Rule> rules;
  /// Further rules, which cost time to make or depend on the options. They come after the others.
  std::vector<Rule> (*more_rules)(const PassOptions&) = nullptr;
  /// Sees each patch of its rules, and may amend or refuse it.
  std::optional<Refusal> (*review)(Patch&, Context&) = nullptr;
  /// Ends each sweep, with the edits that belong to no node.
  void (*end_sweep)(Model&, const PassOptions&, PassReport&) = nullptr;
  /// In place of rules, for an edit of the whole model.
  void (*rewrite_model)(std::unique_ptr<Model>&, const PassOptions&, PassReport&) = nullptr;
  /// Retypes inputs and outputs. It runs before the other passes, and they again after it as long as it
  /// fires.
  PassReport (*edit_interface)(Model&, const PassOptions&) = nullptr;

  bool reveals_shapes = false;  ///< After it fires, a new analysis may know more than the old.
  bool enforces_limit = false;  ///< A candidate that it declines is a limit not met.
  bool states_shapes = false;   ///< Its result gets strict shape inference, as a runtime would give it.
  Suggestion suggestion;

  std::vector<PassOption> options;
  /// A warning about the values of its options, or else an empty string.
  std::string (*options_warning)(const PassOptions&) = nullptr;
};

inline bool is_opt_in(const Pass& pass) { return pass.enabled_by != EnabledBy::kDefault; }

/// Completes a pass whose one rule has the pass's name, summary and fidelity.
Pass with_one_rule(Pass pass, NodeRewrite* rewrite, std::vector<std::string> operators,
                   Rule::Kind kind = Rule::Kind::kOptimize);

/// All of them, skipped ones included.
std::vector<Rule> rules_of(const Pass& pass, const PassOptions& options);

/// The rules of a pass that are not skipped, by operator.
class RuleSet {
 public:
  RuleSet(const Pass& pass, const PassOptions& options);
  RuleSet(const RuleSet&) = delete;
  RuleSet(RuleSet&&) = default;

  std::span<const Rule* const> rules_for(const Operator& op);

 private:
  std::vector<Rule> rules_;
  absl::flat_hash_map<const Operator*, std::vector<const Rule*>> by_operator_;
};

/// The rule's answer. A patch or a refusal comes with the rule's name.
Outcome apply_rule(const Rule& rule, const Node& node, Context& context);

}  // namespace onnx_rewrite
