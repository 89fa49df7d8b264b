// Forms of an operator that no single attribute, type or rank describes. A profile rejects them by name.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>

#include "analysis/idioms.h"
#include "analysis/ranges/ranges.h"
#include "target/workload.h"

namespace onnx_rewrite {

/// What a form may ask about a node's model.
class FormContext {
 public:
  FormContext(ShapeAnalysis& analysis, const Workload& steps) : shapes(analysis), workload(steps) {}

  /// Whether the reduced lengths are dynamic, or differ from those of another such reduction in the model.
  bool reduces_other_lengths_too(const Node& node);

  ShapeAnalysis& shapes;
  const Workload& workload;
  RangeAnalysis ranges{shapes, {}};
  Idioms idioms;

 private:
  std::optional<std::map<std::string, std::set<Dims>>> reduced_lengths_;
};

struct OperatorForm {
  std::string_view name;
  std::string_view cause;  ///< It follows "not supported".
  bool (*is_form_of)(const Node&, FormContext&);
  bool pins_cure = false;  ///< With fixed sizes it goes, or can be lowered.
};

/// docs/forms.md lists them.
std::span<const OperatorForm> all_forms();

}  // namespace onnx_rewrite
