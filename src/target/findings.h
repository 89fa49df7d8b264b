#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "ir/node.h"
#include "target/profile.h"

namespace onnx_rewrite {

/// One way in which a node goes against a profile.
struct Objection {
  std::string_view code;
  const Basis* basis = nullptr;
  Severity severity = Severity::kFails;
  std::string cause;              ///< The same for all nodes that belong in one finding.
  bool pins_cure = false;         ///< It would go if the inputs had fixed sizes.
  std::optional<int64_t> amount;  ///< Of what is over a limit.
  std::string_view form;          ///< Its name, for the code `form`.
};

/// All the nodes with one cause.
struct Finding {
  std::string code;
  Basis basis;
  std::string cause;
  bool pins_cure = false;
  std::string detail;
  std::string fix;                          ///< Flags. Empty if none helps.
  size_t freed = 0;                         ///< How many of the nodes they cure.
  size_t count = 0;                         ///< Zero for one about the whole model.
  std::vector<std::string> nodes;           ///< The first few.
  std::map<std::string, size_t> operators;  ///< How many of each.
};

class FindingList {
 public:
  /// Without a node, it is about the whole model.
  void add(const Objection& objection, const Node* node);

  /// The worst first, and then the most frequent.
  std::vector<Finding> sorted() const;

 private:
  struct Group {
    Finding finding;
    std::optional<int64_t> most;
  };

  std::map<std::tuple<Severity, std::string_view, std::string, bool, std::string>, Group> groups_;
};

}  // namespace onnx_rewrite
