#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "ir/node.h"
#include "rewrite/fidelity.h"

namespace onnx_rewrite {

/// An input or output of a new node: a value of the graph, one of `Patch::values`, or omitted.
struct Operand {
  Operand() = default;
  Operand(const Value* value) : existing(value) {}

  const Value* existing = nullptr;
  std::optional<size_t> fresh;
};

using Operands = std::vector<Operand>;

struct NewValue {
  std::string name_hint;
  TensorPtr constant;                     ///< Null if a new node produces it.
  std::optional<StatedType> stated_type;  ///< For value_info, which a function does not get.
};

struct NewNode {
  std::string op;
  Operands inputs;
  Operands outputs;  ///< An existing value has to be the output of a removed node.
  std::vector<Attribute> attributes;
  std::string domain;
  const Node* replaces = nullptr;  ///< A removed node whose name, doc string, metadata and place it takes.
  const Node* place = nullptr;     ///< For a node that replaces none: a removed node whose place it shares.
};

/// The readers of `from`, at every depth, come to read `to`, which has the same type and shape.
/// A graph output keeps its name: the producer of `to` takes that over where it can, or else an Identity.
struct Redirect {
  const Value* from = nullptr;  ///< An output of a removed node.
  const Value* to = nullptr;    ///< A value that outlives the patch, and is defined before that node.
};

/// A stable code and a sentence.
struct Reason {
  std::string code;
  std::string detail;
  std::string rule;  ///< The driver fills it in.
};

/// A change to one graph, built aside. A value that outlives a patch means what it meant before, which is
/// why readers, stated types and analysis results need no update.
struct Patch {
  const Node* subject = nullptr;  ///< Names derive from it, and by default new nodes go at its place.
  std::vector<const Node*> removed;
  std::vector<NewValue> values;
  std::vector<NewNode> nodes;                                    ///< Producers before their readers.
  std::vector<std::pair<const Value*, TensorPtr>> initializers;  ///< For outputs of removed nodes.
  std::vector<Redirect> redirects;
  std::string rule;  ///< The driver fills in these two.
  Fidelity fidelity = Fidelity::kExact;
  std::string description;
  std::vector<std::pair<const Node*, std::string>> other_subjects;  ///< Each is reported by itself.
  std::vector<Reason> caveats;                                      ///< What the rewrite did not achieve.
  std::vector<std::string> assumptions;  ///< The inputs whose declared ranges it rests on.

  /// Up to IR 3 a constant is listed among the inputs. Whether that entry goes with one that is left unread.
  bool replaces_weights = false;

  bool leaves_constants = false;  ///< Some of a lowering's nodes compute from constants alone.

  /// A subgraph of the subject, whose nodes and initializers move to the subject's place.
  const Graph* unwrapped = nullptr;
};

}  // namespace onnx_rewrite
