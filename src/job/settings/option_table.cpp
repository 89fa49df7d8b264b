#include "job/settings/option_table.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "fail.h"
#include "job/rule_list.h"
#include "job/settings/resolved_settings.h"
#include "options/shapes.h"
#include "options/values.h"
#include "passes/pipeline.h"

namespace onnx_rewrite {
namespace {

using Text = const std::string&;
using Resolved = ResolvedSettings;

class OptionTable {
 public:
  /// For the options that follow.
  void start(std::string_view group, unsigned scopes) {
    group_ = group;
    scopes_ = scopes;
  }

  Option& add(OptionSpec spec, Option::Setter set) {
    return options.emplace_back(Option{std::move(spec), std::move(set), scopes_, group_});
  }

  Option& flag(std::string_view name, bool Resolved::* field, std::string help) {
    return add({name, "", std::move(help)}, [field](Resolved& to, Text text) { to.*field = text == "true"; });
  }

  Option& repeatable(OptionSpec spec, Option::Setter set) {
    spec.is_repeatable = true;
    return add(std::move(spec), std::move(set));
  }

  std::vector<Option> options;

 private:
  std::string_view group_;
  unsigned scopes_ = 0;
};

void add_general_options(OptionTable& table) {
  table.start("Options", ~0U);
  table
      .repeatable({"config", "FILE", "Take the options that are not given here from a TOML file"},
                  [](Resolved& /*to*/, Text /*read_by_the_resolver*/) {})
      .names_input_file = true;
  table.flag("quiet", &Resolved::quiet, "Print errors only").short_flag = "-q";
  table.flag("verbose", &Resolved::verbose, "Log each stage and its time").short_flag = "-v";
  table.repeatable(
      {"report", "FILE",
       "Write the results as JSON, or by extension as .html or .md, on failure too; - is standard output"},
      [](Resolved& to, Text path) { to.request.reports.emplace_back(path); });
  table.start("Options", kForInspect);
  table.flag("text", &Resolved::shows_text,
             "Show the graph in ONNX's text syntax, without its large tensors");
  table.start("Options", kForRewrite);
  table.flag("explain", &Resolved::explain, "List every rewrite made and every candidate declined");
  table.add({"dry-run", "", "Do everything except the write; OUT may be left out"},
            [](Resolved& to, Text text) { to.request.dry_run = text == "true"; });
}

void set_target(Resolved& to, Text name) {
  if (to.target && to.target != name)
    fail(ErrorKind::kUsage, "'{}' is a second target. Run once for each", name);
  to.target = name;
}

void add_target_options(OptionTable& table) {
  table.start("Target", kForRewrite | kForCheck);
  table
      .add({"target", "NAME|FILE",
            "The back end that the model has to run on. 'onnx-rewrite targets' lists them"},
           set_target)
      .names_input_file = true;
  table.flag("fail-on-fallback", &Resolved::fail_on_fallback,
             "Exit 1 if the target would run a node on the CPU");
}

std::string_view enabled_by_note(const Pass& pass) {
  if (pass.enabled_by == EnabledBy::kDefault) return "; on by default";
  if (pass.enabled_by == EnabledBy::kTarget) return "; on with --target";
  return pass.enabled_by == EnabledBy::kOptimize ? "; on with -O" : "";
}

void add_to_only(Resolved& to, Text names) {
  std::set<const Pass*>& only = to.choice.only ? *to.choice.only : to.choice.only.emplace();
  for (const std::string_view name : parse_list(names)) only.insert(&pass_named(name));
}

void add_pass_switches(OptionTable& table) {
  table.start("Passes, in the order in which they run", kForRewrite);
  for (const Pass& pass : all_passes()) {
    std::string help =
        fmt::format("{} ({}{})", pass.summary, fidelity_name(pass.fidelity), enabled_by_note(pass));
    const auto toggle = [&pass](Resolved& to, Text text) { to.choice.toggled[&pass] = text == "true"; };
    // The name of a pass belongs to its option if it has one, as in `--NAME FILE`.
    if (std::ranges::none_of(pass.options, [&](const PassOption& own) { return own.spec.name == pass.name; }))
      table.add({pass.name, "", std::move(help)}, toggle).is_pass_switch = true;
  }
  table
      .add({"optimize", "", "Add the passes that make a model smaller and faster"},
           [](Resolved& to, Text text) { to.choice.optimize = text == "true"; })
      .short_flag = "-O";
  table.repeatable({"only", kListPlaceholder, "Run just these passes"}, add_to_only);
}

void add_pass_option(OptionTable& table, const Pass& pass, const PassOption& declared) {
  Option& option = table.add(declared.spec, [&declared](Resolved& to, Text text) {
    if (!declared.spec.is_flag() || text == "true") declared.set(to.request.pass_options, text);
  });
  option.owner = &pass;
  option.fits_profile = true;
  if (option.names_input_file) option.scopes |= kForRules;  // The file may hold rules.
}

void skip_rules(Resolved& to, Text names) {
  PassOptions& options = to.request.pass_options;
  const std::vector<ListedRule> rules = list_rules(options);
  for (const std::string_view name : parse_list(names))
    options.skipped_rules.insert(rule_named(name, rules).name);
}

void add_pass_options(OptionTable& table) {
  table.start("Options of passes, which turn their pass on", kForRewrite);
  for (const Pass& pass : all_passes()) {
    for (const PassOption& option : pass.options) add_pass_option(table, pass, option);
  }
  // After the options of passes, which may bring rules of their own.
  table.start("Rules", kForRewrite);
  Option& skip = table.repeatable(
      {"skip-rule", "NAME",
       "Leave out a rule, or several with commas between them. 'onnx-rewrite rules' lists them"},
      skip_rules);
  skip.fits_profile = skip.adds_to_profile = skip.depends_on_files = true;
}

void add_pin_options(OptionTable& table) {
  table.start("Input sizes", kForRewrite | kForCheck);
  table.repeatable(
      {"input-shape", "NAME:DIMS",
       "Set an input's shape, as in x:1,3,224,224, or 1x3x224x224 for the only input; -1 leaves a "
       "size as it is, and a name makes it dynamic"},
      [](Resolved& to, Text text) {
        for (const StatedShape& shape : parse_stated_shapes(text))
          to.request.pins.input_shapes.push_back(shape);
      });
  table.repeatable({"dim", "NAME=N", "Fix named dimensions of the inputs, as in N=1,H=2"},
                   [](Resolved& to, Text text) {
                     for (const auto& size : parse_named_sizes(text)) to.request.pins.symbols.push_back(size);
                   });
}

void add_storage_options(OptionTable& table) {
  static constexpr std::string_view kModes = "auto|always|never|reuse";  // In the order of `ExternalData`.
  table.start("Data files", kForRewrite);
  table.add(
      {"external-data", kModes,
       "auto (default): if the input has them or the output is over 2 GB; always; never; reuse: point at "
       "the input's"},
      [](Resolved& to, Text text) {
        to.request.save.external_data = static_cast<ExternalData>(parse_choice(text, kModes));
      });
  table.add({"data-name", "NAME", "The data file's name (default: like the input's, or OUT.data)"},
            [](Resolved& to, Text text) { to.request.save.data_name = text; });
  table.add({"max-shard-size", "BYTES", "Start a new data file at this size, such as 500MB or 1GiB"},
            [](Resolved& to, Text text) { to.request.save.max_shard_size = parse_size(text); });
}

void add_check_options(OptionTable& table) {
  table.start("Checks", kForRewrite | kForCheck);
  table.flag("full-check", &Resolved::full_check, "Add strict shape inference to the ONNX check");
  table.start("Checks", kForRewrite);
  table.flag("skip-check", &Resolved::skip_check, "Leave the ONNX check out");
  table.flag("fail-if-changed", &Resolved::fail_if_changed, "Exit 1 if any rewrite fires");
}

void add_verify_options(OptionTable& table) {
  table.start("Verification", kForRewrite);
  table.flag("verify", &Resolved::verify, "Run both models in ONNX Runtime, and write only if they agree");
  table.start("Verification", kForRewrite | kForVerify);
  const size_t first = table.options.size();
  table.repeatable(
      {"test-shape", "NAME:1,3,64,64", "The shape at which to test an input, written as for --input-shape"},
      [](Resolved& to, Text text) {
        for (const NamedShape& shape : parse_named_shapes(text))
          to.verify_options.shapes[shape.name] = shape.dims;
      });
  table.repeatable(
      {"test-data", "PATH",
       "Inputs to test on: an .npz file, INPUT.npy, a folder of those, or ONNX's test_data_set folders"},
      [](Resolved& to, Text path) { to.verify_options.data.emplace_back(path); });
  table.add({"test-timeout", "SECONDS", "The time limit of each run of a model (default 60)"},
            [](Resolved& to, Text text) {
              to.verify_options.time_limit = static_cast<double>(parse_integer(text, 1));
            });
  table.add({"seed", "N", "The seed of the generated inputs (default 0)"},
            [](Resolved& to, Text text) { to.verify_options.seed = parse_integer(text, 0); });
  table.add({"atol", "X", "The absolute error to allow"},
            [](Resolved& to, Text text) { to.verify_options.atol = parse_tolerance(text); });
  table.add({"rtol", "X", "The error to allow on top of that, as a share of the original's value"},
            [](Resolved& to, Text text) { to.verify_options.rtol = parse_tolerance(text); });
  for (Option& option : std::span(table.options).subspan(first)) option.needs_verify = true;
  table.start("Verification", kForVerify);
  table.flag("trust-names", &Resolved::trusts_names,
             "Require inner values of one name to agree, as --verify does");
  table.repeatable(
      {"assume-range", "NAME:MIN,MAX", "The values at which to test an integer input"},
      [](Resolved& to, Text text) { to.verify_options.ranges.push_back(parse_assumed_range(text)); });
}

void add_runtime_options(OptionTable& table) {
  table.start("Verification", kForRewrite | kForVerify);
  table.add({"ort-library", "PATH", "Another libonnxruntime.so"},
            [](Resolved& to, Text path) { to.request.pass_options.runtime.library = path; });
  table.repeatable(
      {"custom-ops", "PATH", "A library of custom operators for ONNX Runtime"},
      [](Resolved& to, Text path) { to.request.pass_options.runtime.custom_ops.emplace_back(path); });
}

}  // namespace

std::span<const Option> all_options() {
  static const std::vector<Option> options = [] {
    OptionTable table;
    for (const auto add :
         {add_general_options, add_target_options, add_pass_switches, add_pass_options, add_pin_options,
          add_storage_options, add_check_options, add_verify_options, add_runtime_options})
      add(table);
    return std::move(table.options);
  }();
  return options;
}

OptionMatch find_option(std::string_view name, Scope scope) {
  const std::string plain = absl::AsciiStrToLower(absl::StrReplaceAll(name, {{"_", "-"}}));
  for (const Option& option : all_options()) {
    if ((option.scopes & scope) == 0) continue;
    if (plain == option.name) return {&option};
    if (option.is_pass_switch && plain.starts_with("no-") && plain.substr(3) == option.name)
      return {&option, true};
  }
  return {};
}

}  // namespace onnx_rewrite
