#include "io/flaws.h"

#include <fmt/format.h>

#include <map>

namespace onnx_rewrite {

std::vector<std::string> summarize_flaws(std::span<const Flaw> flaws) {
  constexpr size_t kMostListed = 3;
  std::map<Flaw::Kind, std::vector<const Flaw*>> by_kind;
  for (const Flaw& flaw : flaws) by_kind[flaw.kind].push_back(&flaw);
  std::vector<std::string> sentences;
  for (const auto& [kind, alike] : by_kind) {
    if (alike.size() > kMostListed) {
      sentences.push_back(fmt::format("{}. The like goes for {} more, which 'onnx-rewrite check' lists",
                                      alike.front()->text(), alike.size() - 1));
      continue;
    }
    for (const Flaw* flaw : alike) sentences.push_back(flaw->text());
  }
  return sentences;
}

}  // namespace onnx_rewrite
