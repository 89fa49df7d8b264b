// Lets the original stand in for a model whose interface was edited. Its nodes and weights stay untouched.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "interface/interface_map.h"
#include "ir/model.h"
#include "verify/model_runner.h"
#include "verify/reference.h"
#include "verify/single_runs.h"

namespace onnx_rewrite {

class InterfaceBridge {
 public:
  InterfaceBridge(const Model& original, const Model& candidate, InterfaceMap edits);

  /// The names that the candidate has to have.
  const std::vector<std::string>& inputs() const { return inputs_; }
  const std::vector<std::string>& outputs() const { return outputs_; }

  /// Exposes the values at a cut, and opens the sizes that have changed. Returns whether there were any.
  bool prepare(Model& original) const;

  /// Takes feeds under their new names. Gives the candidate's outputs, the values of its new inputs, and
  /// then any probes.
  std::vector<RunValue> run(const RunModel& original, const Feeds& feeds) const;

  /// Turns the feeds and the outputs of `run` into the candidate's.
  void hand_over(Trial& trial) const;

 private:
  std::vector<RunValue> run_batches(const RunModel& original, const Feeds& feeds, size_t count) const;
  std::vector<RunValue> run_once(const RunModel& original, const Feeds& feeds) const;
  void expose_cut(Model& original) const;
  void open_extents(Model& original) const;

  InterfaceMap edits_;
  std::vector<std::string> inputs_;
  std::vector<std::string> outputs_;
  std::map<std::string, std::string> original_inputs_;  // By the names that they are fed under.
  std::vector<std::string> exposed_;                    // The original's outputs after a cut, each once.
  std::vector<size_t> places_;                          // Of each result of `run` among those.
};

}  // namespace onnx_rewrite
