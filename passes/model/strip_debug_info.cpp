// Removes exporters' stack traces and tracing notes, which give away paths and source code.
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "io/debug_info.h"
#include "ir/model.h"
#include "rewrite/pass.h"
#include "rewrite/report.h"

namespace onnx_rewrite {
namespace {

/// Strips one graph, and counts the places that had something.
class DebugInfoStripper {
 public:
  DebugInfoStripper(Model& model, const Graph& graph) : model_(model), graph_(model.edit(graph)) {}

  size_t run() {
    strip_holder();
    if (auto rest = strip(Annotated::kGraph, graph_.extras())) graph_.set_extras(*std::move(rest));
    for (const Node& node : graph_.nodes()) {
      if (const auto rest = strip(Annotated::kNode, node.extras())) graph_.set_extras(node, *rest);
    }
    for (const auto* entries : {&graph_.inputs(), &graph_.outputs(), &graph_.value_info()}) {
      for (const Declaration& entry : *entries) {
        if (auto rest = strip(Annotated::kValueInfo, entry.encoded))
          graph_.set_encoded(entry, *std::move(rest));
      }
    }
    for (const Value* value : graph_.initializers()) strip_initializer(*value);
    return places_;
  }

 private:
  std::optional<std::string> strip(Annotated kind, std::string_view encoded) {
    std::optional<std::string> rest = without_debug_info(kind, encoded);
    if (rest) ++places_;
    return rest;
  }

  /// The model or the function whose graph this is.
  void strip_holder() {
    if (graph_.is_main()) {
      if (auto rest = strip(Annotated::kModel, model_.extras())) model_.set_extras(*std::move(rest));
    } else if (!graph_.owner()) {
      Function& function = model_.edit(*graph_.function());
      if (auto rest = strip(Annotated::kFunction, function.extras)) function.extras = *std::move(rest);
    }
  }

  void strip_initializer(const Value& value) {
    if (!value.initializer()) return;
    std::optional<std::string> rest = strip(Annotated::kTensor, value.initializer()->origin.encoded);
    if (!rest) return;
    auto tensor = std::make_shared<Tensor>(*value.initializer());
    tensor->origin.encoded = *std::move(rest);
    graph_.replace_initializer(value, std::move(tensor));
  }

  Model& model_;
  Graph& graph_;
  size_t places_ = 0;
};

void strip_debug_info(std::unique_ptr<Model>& model, const PassOptions& /*options*/, PassReport& report) {
  for_each_graph(*model, [&](const Graph& graph) {
    const size_t places = DebugInfoStripper(*model, graph).run();
    if (places == 0) return;
    report.applied.push_back({.node = graph.is_main() ? "main" : graph_path(graph),
                              .op = "graph",
                              .detail = fmt::format("removed stack traces and tracing notes in {} {}", places,
                                                    places == 1 ? "place" : "places")});
  });
}

}  // namespace

Pass strip_debug_info_pass() {
  return {.name = "strip-debug-info",
          .summary = "Remove exporters' stack traces and tracing notes",
          .enabled_by = EnabledBy::kOptimize,
          .phase = Phase::kPrepare,
          .rewrite_model = strip_debug_info};
}

}  // namespace onnx_rewrite
