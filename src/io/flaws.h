// Ways in which a file breaks ONNX's rules and is still of use.
#pragma once

#include <span>
#include <string>
#include <vector>

namespace onnx_rewrite {

struct Flaw {
  enum class Kind {
    kUnsorted,
    kMissingImport,
    kUnlistedInitializer,
    kRepeatedInitializer,
    kRepeatedKey,
    kRepeatedNodeName,
    kNamelessGraph,
    kIncompleteOutput,
    kUnknownRank,
    kUnknownOperator,
  };

  Kind kind = Kind::kUnsorted;
  std::string cause;   ///< Names the value or node.
  std::string remedy;  ///< What a rewrite does about it.

  std::string text() const { return cause + ". A rewrite " + remedy; }
};

/// A sentence for each flaw, or one for all of a kind where they are many.
std::vector<std::string> summarize_flaws(std::span<const Flaw> flaws);

}  // namespace onnx_rewrite
