// A QuantizeLinear and the DequantizeLinear that undoes it go, where they store one of --qdq-types.
//
//   y = Relu(DequantizeLinear(QuantizeLinear(x, s, z), s, z))   =>   y = Relu(x)
//
// A Cast stays where the two ends differ in type, and a Clip where --qdq-clip keeps the saturation.
// The subject is the DequantizeLinear. The QuantizeLinear goes with its last reader.
#include <utility>

#include "analysis/constants/constants.h"
#include "analysis/quantization.h"
#include "fail.h"
#include "ops/builders.h"
#include "options/values.h"
#include "passes/quantization/remove_qdq/saturation.h"
#include "rewrite/apply/obstacles.h"
#include "rewrite/pass.h"

namespace onnx_rewrite {
namespace {

/// Which pairs leave a Clip behind, in the order of `kClipModes`.
enum class QdqClip { kAuto, kInputs, kSafe, kAll, kNone };
constexpr std::string_view kClipModes = "auto|inputs|safe|all|none";

struct QdqOptions {
  std::set<ElementType> types{ElementType::kInt16, ElementType::kUint16};
  std::optional<QdqClip> clip;
};

QdqClip clip_mode(const PassOptions& options) {
  return options.get<QdqOptions>().clip.value_or(options.target ? QdqClip::kSafe : QdqClip::kAuto);
}

std::vector<PassOption> qdq_options() {
  return {
      {{"qdq-types", kListPlaceholder,
        "The quantized types whose pairs are removed, or all (default int16,uint16)"},
       [](PassOptions& options, const std::string& text) {
         options.edit<QdqOptions>().types = parse_storage_types(text);
       }},
      {{"qdq-clip", kClipModes,
        "Which pairs leave a Clip. auto (default): those that act as a Relu or a Clip; inputs: those on "
        "graph inputs too; safe (default with a target): those whose data may leave their range; all; none"},
       [](PassOptions& options, const std::string& text) {
         options.edit<QdqOptions>().clip = static_cast<QdqClip>(parse_choice(text, kClipModes));
       }}};
}

std::string warn_of_dropped_saturation(const PassOptions& options) {
  if (clip_mode(options) != QdqClip::kNone) return "";
  return "--qdq-clip none also drops saturation that stands in for a Relu or a Clip. Each such pair is "
         "reported as saturation-dropped";
}

bool is_clip_demanded(const QdqPair& pair, QdqClip mode) {
  const Value& source = pair.source();
  const bool is_on_input = source.is_graph_input() && source.graph().is_main() && !constant_of(&source);
  return saturates(pair) && (mode == QdqClip::kAll || (mode == QdqClip::kInputs && is_on_input));
}

Patch replace_pair(const QdqPair& pair, std::optional<Interval> bounds, ShapeAnalysis& shapes) {
  Builder builder(pair.dequantize);
  const Value* output = pair.dequantize.output(0);
  const bool needs_cast = quantizer_input_type(pair.quantize, shapes) != pair.result;
  std::string description = fmt::format("was removed as a pair with '{}'", pair.quantize.label());
  Operand data = &pair.source();
  if (needs_cast) {
    NewNode cast = cast_node(builder, data, pair.result);
    data = bounds ? builder.fresh("cast") : output;
    cast.outputs = {data};
    builder.add(std::move(cast));
    description += fmt::format("; a Cast gives {}", type_name(pair.result));
  }
  if (bounds) {
    NewNode clip = clip_node(builder, data, pair.result, bounds->low, bounds->high);
    clip.outputs = {output};
    builder.add(std::move(clip));
    description += fmt::format("; a Clip keeps the range from {:g} to {:g}", bounds->low, bounds->high);
  }
  if (!needs_cast && !bounds) builder.redirect(*output, pair.source());
  return builder.finish(std::move(description));
}

OrRefusal<Patch> replace_with_clip(const QdqPair& pair, ShapeAnalysis& shapes) {
  const OrRefusal<Interval> bounds = clip_bounds(pair);
  if (!bounds) return bounds.refusal();
  Patch patch = replace_pair(pair, *bounds, shapes);
  if (auto obstacle = find_obstacle(patch)) return *obstacle;
  return patch;
}

std::optional<std::string> why_data_may_saturate(const QdqPair& pair) {
  if (!saturates(pair) || stays_in_range(pair)) return std::nullopt;
  return fmt::format("'{}' is not known to lie inside its range", pair.source().name());
}

Outcome remove_pair(const QdqPair& pair, Context& context) {
  const QdqClip mode = clip_mode(context.options);
  if (is_clip_demanded(pair, mode)) {
    const OrRefusal<Patch> patch = replace_with_clip(pair, context.shapes);
    if (patch) return *patch;
    fail(ErrorKind::kUnreadableInput,
         "no Clip can keep the saturation of the pair '{}' and '{}': {}. Pass --qdq-clip auto, or leave {} "
         "out of --qdq-types",
         pair.quantize.label(), pair.dequantize.label(), patch.refusal().detail, type_name(pair.storage));
  }
  const std::optional<std::string> cause =
      mode == QdqClip::kSafe ? why_data_may_saturate(pair) : why_saturation_matters(pair);
  if (!cause || mode == QdqClip::kNone) {
    Patch patch = replace_pair(pair, std::nullopt, context.shapes);
    if (cause) patch.caveats.push_back({"saturation-dropped", *cause + ". Nothing does that now"});
    return patch;
  }
  const OrRefusal<Patch> patch = replace_with_clip(pair, context.shapes);
  if (patch) return *patch;
  return decline("cannot-clip", "{}, and no Clip can take over: {}. --qdq-clip none removes it all the same",
                 *cause, patch.refusal().detail);
}

Outcome remove_qdq(const Node& node, Context& context) {
  if (!is_dequantize(&node)) return kNotACandidate;
  const Node* quantize = node.input(0)->producer();
  if (!is_quantize(quantize)) return kNotACandidate;
  const QdqPair pair{*quantize, node, storage_type(*quantize, context.shapes),
                     real_type(node, context.shapes)};
  const bool knows_storage = pair.storage != ElementType::kUndefined;
  if (knows_storage && !context.options.get<QdqOptions>().types.contains(pair.storage)) return kNotACandidate;
  if (!knows_storage || pair.result == ElementType::kUndefined) {
    return decline("unknown-type", "the type that it {} is not known{}", knows_storage ? "gives" : "reads",
                   node.graph().function() ? ". Add --inline-functions" : "");
  }
  if (auto mismatch = find_mismatch(pair, context.shapes)) return *mismatch;
  return remove_pair(pair, context);
}

}  // namespace

Pass remove_qdq_pass() {
  return with_one_rule({.name = "remove-qdq",
                        .summary = "Remove QuantizeLinear and DequantizeLinear pairs",
                        .fidelity = Fidelity::kLossy,
                        .options = qdq_options(),
                        .options_warning = warn_of_dropped_saturation},
                       remove_qdq, {"DequantizeLinear", "com.microsoft.DequantizeLinear"});
}

}  // namespace onnx_rewrite
