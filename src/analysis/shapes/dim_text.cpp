#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "analysis/shapes/dim_functions.h"

namespace onnx_rewrite {
namespace {

using Kind = Atom::Kind;

std::string text_of(const Dim& dim);

std::string in_brackets(const Dim& dim) {
  const Atom* atom = dim.as_atom();
  const bool is_bare = dim.number() || (atom && atom->kind != Kind::kFloorDiv &&
                                        atom->name.find_first_of("+-*/") == std::string::npos);
  return is_bare ? text_of(dim) : fmt::format("({})", text_of(dim));
}

std::string call_text(std::string_view function, const Atom& atom) {
  std::vector<std::string> operands(atom.operands.size());
  std::ranges::transform(atom.operands, operands.begin(), text_of);
  return fmt::format("{}({})", function, fmt::join(operands, ", "));
}

std::string atom_text(const Atom& atom) {
  switch (atom.kind) {
    case Kind::kFloorDiv:
      return fmt::format("{}//{}", in_brackets(atom.operands[0]), in_brackets(atom.operands[1]));
    case Kind::kTruncDiv:
      return fmt::format("int({}/{})", in_brackets(atom.operands[0]), in_brackets(atom.operands[1]));
    case Kind::kMin: return call_text("min", atom);
    case Kind::kMax: return call_text("max", atom);
    case Kind::kBroadcast: return call_text("broadcast", atom);
    case Kind::kFloatProduct: return call_text("float_product", atom);
    default: return atom.name;
  }
}

std::string magnitude_text(int64_t number) { return std::to_string(number).substr(number < 0 ? 1 : 0); }

std::string term_text(const Term& term) {
  const bool is_lone = term.coefficient == 1 && term.atoms.size() == 1;
  if (is_lone && term.atoms[0]->kind == Kind::kFloorDiv) return atom_text(*term.atoms[0]);
  std::vector<std::string> factors;
  if (magnitude_text(term.coefficient) != "1") factors.push_back(magnitude_text(term.coefficient));
  for (const AtomPtr& atom : term.atoms) factors.push_back(in_brackets(Dim::of({{.atoms = {atom}}}, 0)));
  return fmt::format("{}", fmt::join(factors, "*"));
}

std::string text_of(const Dim& dim) {
  if (const Atom* atom = dim.as_atom()) return atom_text(*atom);
  std::string text;
  const auto add = [&](int64_t sign, const std::string& part) {
    if (!text.empty()) text += sign < 0 ? " - " : " + ";
    if (text.empty() && sign < 0) text += '-';
    text += part;
  };
  for (const Term& term : dim.terms()) add(term.coefficient, term_text(term));
  if (dim.constant() != 0 || text.empty()) add(dim.constant(), magnitude_text(dim.constant()));
  return text;
}

}  // namespace

std::optional<std::string> dim_text(const Dim& dim) {
  bool is_named = dim.is_known();
  for_each_symbol(dim, [&](const AtomPtr& symbol) { is_named = is_named && !symbol->name.empty(); });
  return is_named ? std::optional(text_of(dim)) : std::nullopt;
}

}  // namespace onnx_rewrite
