#include "interface/rename.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <ranges>
#include <set>

#include "analysis/shapes/shapes.h"
#include "fail.h"
#include "interface/dim_expression.h"
#include "interface/prune.h"
#include "interface/value_names.h"
#include "ir/names.h"

namespace onnx_rewrite {
namespace {

using NewNames = std::map<std::string, std::string>;

std::map<std::string_view, const Value*> interface_values(const Graph& graph) {
  std::map<std::string_view, const Value*> values;
  for (const auto* entries : {&graph.inputs(), &graph.outputs()}) {
    for (const Declaration& entry : *entries) values.emplace(entry.value->name(), entry.value);
  }
  return values;
}

std::set<std::string> interface_dimensions(const Graph& graph) {
  std::set<std::string> names;
  for (const auto* entries : {&graph.inputs(), &graph.outputs()}) {
    for (const Declaration& entry : *entries) {
      if (!entry.type || !entry.type->shape) continue;
      for (const StatedDim& dim : *entry.type->shape) names.insert(dim.symbol);
    }
  }
  names.erase("");
  return names;
}

NewNames read_renames(std::span<const std::string> texts, std::span<const std::string_view> known) {
  NewNames renames;
  for (const std::string& text : texts) {
    const auto [before, after] = split_after_name(text, known, "--rename", "input, output or dimension");
    if (after.empty()) fail(ErrorKind::kUsage, "--rename: '{}' gives no new name. Write OLD=NEW", text);
    if (renames.try_emplace(before, after).first->second != after)
      fail(ErrorKind::kUsage, "--rename: '{}' is given two new names. Leave one out", before);
  }
  std::erase_if(renames, [](const auto& rename) { return rename.first == rename.second; });
  return renames;
}

void require_distinct_names(const std::map<std::string_view, const Value*>& values, const InterfaceMap& map) {
  NewNames old_names;
  for (const std::string_view name : std::views::keys(values)) {
    const auto [other, is_new] = old_names.try_emplace(map.new_name(std::string(name)), name);
    if (is_new) continue;
    fail(ErrorKind::kUsage, "--rename: '{}' and '{}' would both be '{}'. Give one of them another name",
         other->second, name, other->first);
  }
}

/// Inner values at any depth give way.
void rename_values(Model& model, const std::map<std::string_view, const Value*>& values,
                   const InterfaceMap& map, PassReport& report) {
  require_distinct_names(values, map);
  Graph& main = model.edit(model.graph());
  std::set<std::string_view> taken;
  std::set<const Value*> renamed;
  for (const auto& [before, after] : map.new_names) {
    const Value& value = *values.at(before);
    note_edit(report, value.is_graph_input() ? "input" : "output", before, fmt::format("is now '{}'", after));
    main.rename(value, after);
    taken.insert(after);
    renamed.insert(&value);
  }
  NameAllocator names(model);
  for_each_graph(main, [&](const Graph& graph) {
    for_each_value(graph, [&](const Value& value) {
      if (!taken.contains(value.name()) || renamed.contains(&value)) return;
      const std::string_view name = names.value_name(value.name());
      note_edit(report, "value", value.name(), fmt::format("gave up its name, and is now '{}'", name));
      model.edit(graph).rename(value, name);
    });
  });
  main.set_inputs(present_inputs(model));  // Drops stray value_info, which a new name might match.
}

bool is_name_letter(char letter) { return absl::ascii_isalnum(letter) || letter == '_' || letter == '.'; }

std::string renamed_expression(const std::string& text, const NewNames& new_names) {
  if (const auto whole = new_names.find(text); whole != new_names.end()) return whole->second;
  const std::set<std::string> used = evaluate_dim(text, {}).names;
  std::string result;
  for (auto start = text.begin(); start != text.end();) {
    const auto end = std::max(start + 1, std::find_if_not(start, text.end(), is_name_letter));
    const std::string word(start, end);
    result += used.contains(word) && new_names.contains(word) ? new_names.at(word) : word;
    start = end;
  }
  return result;
}

void edit_symbols(Model& model, const std::function<std::string(const std::string&)>& edit) {
  for_each_graph(model.graph(), [&](const Graph& graph) {
    for (const auto* entries : {&graph.inputs(), &graph.outputs(), &graph.value_info()}) {
      for (const Declaration& entry : *entries) {
        if (!entry.type || !entry.type->shape) continue;
        StatedType type = *entry.type;
        for (StatedDim& dim : *type.shape) dim.symbol = edit(dim.symbol);
        model.edit(graph).set_stated_type(entry, std::move(type));
      }
    }
  });
}

void require_dimension_name(const std::string& before, const std::string& after) {
  if (int64_t size = 0; !absl::SimpleAtoi(after, &size) && is_symbol_name(after)) return;
  fail(ErrorKind::kUsage, "--rename: '{}' is no name for the dimension '{}'. --dim gives it a size", after,
       before);
}

}  // namespace

void rename_dimensions(Model& model, const NewNames& new_names) {
  if (new_names.empty()) return;
  // An inner dimension that happens to have a new name would be taken for the same size.
  std::set<std::string> clashing;
  const std::set<std::string> of_interface = interface_dimensions(model.graph());
  for (const std::string& name : std::views::values(new_names)) {
    if (!of_interface.contains(name) && !new_names.contains(name)) clashing.insert(name);
  }
  edit_symbols(model, [&](const std::string& symbol) {
    return symbol.empty() || clashing.contains(symbol) ? "" : renamed_expression(symbol, new_names);
  });
}

void rename_interface(Model& model, std::span<const std::string> texts, InterfaceMap& map,
                      PassReport& report) {
  if (texts.empty()) return;
  const std::map<std::string_view, const Value*> values = interface_values(model.graph());
  const std::set<std::string> dimensions = interface_dimensions(model.graph());
  std::vector<std::string_view> known(dimensions.begin(), dimensions.end());
  std::ranges::copy(std::views::keys(values), std::back_inserter(known));
  for (const auto& [before, after] : read_renames(texts, known)) {
    if (values.contains(before)) map.new_names[before] = after;
    if (!dimensions.contains(before)) continue;
    require_dimension_name(before, after);
    map.new_dimension_names[before] = after;
    note_edit(report, "dimension", before, fmt::format("is now '{}'", after));
  }
  if (!map.new_names.empty()) rename_values(model, values, map, report);
  rename_dimensions(model, map.new_dimension_names);
}

}  // namespace onnx_rewrite
