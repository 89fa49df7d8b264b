#include "target/formats/toml_profile.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>

#include <algorithm>
#include <array>
#include <ranges>
#include <utility>

#include "fail.h"
#include "target/formats/operator_spelling.h"
#include "target/formats/toml_entry.h"
#include "target/forms.h"

namespace onnx_rewrite {
namespace {

template <typename Map>
std::vector<std::string_view> keys_of(const Map& map) {
  const auto keys = std::views::keys(map);
  return {keys.begin(), keys.end()};
}

bool read_evidence(TomlEntry entry) {
  return entry.choice("evidence", std::array{evidence_name(false), evidence_name(true)}) == 1;
}

TypeSet read_types(TomlEntry entry) {
  std::vector<std::string_view> names;
  for (int number = 1; number <= static_cast<int>(ElementType::kInt2); ++number)
    names.push_back(type_name(static_cast<ElementType>(number)));
  TypeSet types;
  for (const TomlEntry item : entry.items())
    types.insert(static_cast<ElementType>(item.choice("type", names) + 1));
  return types;
}

std::vector<int64_t> read_indices(TomlEntry entry) {
  std::vector<int64_t> indices;
  for (const TomlEntry item : entry.items()) indices.push_back(item.number(0));
  return indices;
}

int64_t read_count(TomlEntry entry) { return entry.number(1); }
int64_t read_rank(TomlEntry entry) { return entry.number(0); }
std::vector<std::string> read_words(TomlEntry entry) { return entry.words(); }
bool read_flag(TomlEntry entry) { return entry.flag(); }

bool is_unlimited(TomlEntry entry) {
  return absl::AsciiStrToLower(entry.node->value_exact<std::string>().value_or("")) == "unlimited";
}

template <typename T>
void set_limit(Limit<T>& limit, TomlEntry entry, T (*read)(TomlEntry), const Basis& basis) {
  if (!entry) return;
  limit = is_unlimited(entry) ? Limit<T>() : Fact<T>{read(entry), basis};
}

/// Lays one file over the profile that it extends.
class ProfileReader {
 public:
  ProfileReader(Profile& profile, std::string folder) : profile_(profile), folder_(std::move(folder)) {}

  void read(TomlFields& file) {
    if (const TomlEntry name = file["name"]) profile_.name = name.text();
    if (const TomlEntry summary = file["summary"]) profile_.summary = summary.text();
    if (const TomlEntry fallback = file["fallback"]) {
      profile_.has_fallback = fallback.node->value_exact<bool>() != false;
      profile_.fallback = profile_.has_fallback ? fallback.text() : "no other device";
    }
    if (const TomlEntry evidence = file["evidence"]) profile_.was_run = read_evidence(evidence);
    for (const TomlEntry source : file["sources"].members()) read_source(source);
    for (const TomlEntry pass : file["passes"].members())
      profile_.passes.push_back({absl::AsciiStrToLower(pass.key), pass.flag(), pass.place()});
    for (const TomlEntry option : file["options"].members()) read_option(option);
    read_limits(TomlFields(file["limits"]));
    for (const TomlEntry group : file["operators"].groups()) read_operators(TomlFields(group));
    for (const TomlEntry group : file["unloadable"].groups()) read_unloadable(TomlFields(group));
    file.finish();
  }

 private:
  void read_source(TomlEntry entry) {
    TomlFields fields(entry);
    fields.finish({"what", "version", "evidence"});
    profile_.sources[std::string(entry.key)] = {fields.required("what").text(),
                                                fields.required("version").text(),
                                                read_evidence(fields.required("evidence"))};
  }

  void read_option(TomlEntry entry) {
    std::vector<std::string> texts =
        entry.node->is_array()
            ? entry.words()
            : std::vector{entry.node->is_boolean() ? fmt::to_string(entry.flag()) : entry.word()};
    std::erase_if(profile_.options, [&](const auto& inherited) { return inherited.name == entry.key; });
    profile_.options.push_back({std::string(entry.key), std::move(texts), entry.place(), folder_});
  }

  Basis read_basis(TomlFields& fields, Severity usual) const {
    using enum Severity;
    Basis basis{usual};
    if (const TomlEntry severity = fields["severity"]) {
      const std::array names{severity_name(kWarning), severity_name(kFallsBack), severity_name(kFails)};
      basis.severity = static_cast<Severity>(severity.choice("severity", names));
    }
    if (const TomlEntry source = fields["source"]) {
      const std::vector<std::string_view> names = keys_of(profile_.sources);
      basis.source = profile_.sources.find(names[source.choice("source", names)])->second;
    }
    if (const TomlEntry note = fields["note"]) basis.note = note.text();
    return basis;
  }

  /// A bare value, or a table of it and its basis.
  template <typename T>
  void read_limit(Limit<T>& limit, TomlEntry entry, T (*read_value)(TomlEntry),
                  Severity usual = Severity::kFallsBack) {
    if (!entry || !entry.node->is_table()) {
      set_limit(limit, entry, read_value, {limit ? limit->basis.severity : usual});
      return;
    }
    TomlFields fields(entry);
    const Basis basis = read_basis(fields, limit ? limit->basis.severity : usual);
    fields.finish({"value"});
    set_limit(limit, {entry.key, fields.required("value").node}, read_value, basis);
  }

  void read_limits(TomlFields fields) {
    Limits& limits = profile_.limits;
    read_limit(limits.max_opset, fields["max-opset"], read_count, Severity::kFails);
    read_limit(limits.max_ir_version, fields["max-ir-version"], read_count, Severity::kFails);
    read_limit(limits.max_bindings, fields["max-bindings"], read_count, Severity::kFails);
    read_limit(limits.max_binding_bytes, fields["max-binding-bytes"], read_count, Severity::kFails);
    read_limit(limits.max_tensor_bytes, fields["max-tensor-bytes"], read_count, Severity::kFails);
    read_limit(limits.max_rank, fields["max-rank"], read_rank);
    read_limit(limits.max_dimension, fields["max-dimension"], read_count);
    read_limit(limits.max_batch, fields["max-batch"], read_count);
    read_limit(limits.types, fields["types"], read_types);
    read_limit(limits.other_operators, fields["other-operators"], read_flag);
    read_limit(limits.custom_operators, fields["custom-operators"], read_flag, Severity::kFails);
    read_limit(limits.dynamic_inputs, fields["dynamic-inputs"], read_flag);
    read_limit(limits.dynamic_shapes, fields["dynamic-shapes"], read_flag);
    read_limit(limits.empty_tensors, fields["empty-tensors"], read_flag);
    read_limit(limits.int64_as_int32, fields["int64-as-int32"], read_flag, Severity::kWarning);
    read_limit(limits.ordered_uploads, fields["ordered-uploads"], read_flag, Severity::kFails);
    read_limit(limits.quantized_constants, fields["quantized-constants"], read_flag);
    fields.finish();
  }

  OperatorFacts& operator_named(TomlEntry entry) {
    require_known_operator(entry);
    return profile_.operators[entry.text()];
  }

  void read_operators(TomlFields fields) {
    const Basis basis = read_basis(fields, Severity::kFallsBack);
    fields.finish({"names", "supported", "types", "output-types", "input-types", "min-opset", "max-opset",
                   "min-rank", "max-rank", "max-inputs", "max-outputs", "constant-inputs", "attributes",
                   "needs-one-of", "empty-parts", "binds", "rejects", "accepts"});
    const std::vector<TomlEntry> names = fields.required("names").items();
    for (const TomlEntry name : names) {
      OperatorFacts& facts = operator_named(name);
      const TomlEntry supported = fields["supported"];
      if (supported || !(fields["rejects"] || fields["accepts"]))
        facts.supported = {!supported || supported.flag(), basis};
      set_limit(facts.types, fields["types"], read_types, basis);
      set_limit(facts.output_types, fields["output-types"], read_types, basis);
      set_limit(facts.min_opset, fields["min-opset"], read_count, basis);
      set_limit(facts.max_opset, fields["max-opset"], read_count, basis);
      set_limit(facts.min_rank, fields["min-rank"], read_rank, basis);
      set_limit(facts.max_rank, fields["max-rank"], read_rank, basis);
      set_limit(facts.max_inputs, fields["max-inputs"], read_count, basis);
      set_limit(facts.max_outputs, fields["max-outputs"], read_count, basis);
      set_limit(facts.constant_inputs, fields["constant-inputs"], read_indices, basis);
      set_limit(facts.needs_one_of, fields["needs-one-of"], read_words, basis);
      set_limit(facts.empty_parts, fields["empty-parts"], read_flag, basis);
      set_limit(facts.binds, fields["binds"], read_types, basis);
      read_operand_tables(fields, basis, facts);
      read_forms(fields, basis, facts);
      require_order(name, "opset", facts.min_opset, facts.max_opset);
      require_order(name, "rank", facts.min_rank, facts.max_rank);
    }
    require_known_attributes(fields, names);
  }

  static void require_known_attributes(TomlFields& fields, std::span<const TomlEntry> operators) {
    for (const TomlEntry attribute : fields["attributes"].members())
      require_known_attribute(attribute.key, attribute, operators);
    const TomlEntry needed = fields["needs-one-of"];
    if (!needed || is_unlimited(needed)) return;
    for (const TomlEntry attribute : needed.items())
      require_known_attribute(attribute.word(), attribute, operators);
  }

  /// Either end may be inherited, which makes this mistake easy to miss.
  static void require_order(TomlEntry name, std::string_view what, const Limit<int64_t>& least,
                            const Limit<int64_t>& most) {
    if (!least || !most || least->value <= most->value) return;
    name.reject(fmt::format("{0} has min-{1} {2}, above its max-{1} {3}. Set both", name.text(), what,
                            least->value, most->value));
  }

  static void read_operand_tables(TomlFields& fields, const Basis& basis, OperatorFacts& facts) {
    for (const TomlEntry input : fields["input-types"].members()) {
      int64_t index = 0;
      if (!absl::SimpleAtoi(input.key, &index) || index < 0)
        input.reject(
            fmt::format("the keys of 'input-types' count inputs from 0, and '{}' does not", input.key));
      facts.input_types[index] = {read_types(input), basis};
    }
    for (const TomlEntry attribute : fields["attributes"].members()) {
      if (is_unlimited(attribute)) {
        facts.attributes.erase(std::string(attribute.key));
      } else {
        facts.attributes[std::string(attribute.key)] = {attribute.words(), basis};
      }
    }
  }

  static void read_forms(TomlFields& fields, const Basis& basis, OperatorFacts& facts) {
    const auto listed = all_forms() | std::views::transform(&OperatorForm::name);
    const std::vector<std::string_view> names(listed.begin(), listed.end());
    for (const bool rejects : {true, false}) {
      const TomlEntry forms = fields[rejects ? "rejects" : "accepts"];
      for (const TomlEntry form : forms ? forms.items() : std::vector<TomlEntry>()) {
        const std::string name(names[form.choice("form", names)]);
        facts.rejected_forms.erase(name);
        if (rejects) facts.rejected_forms.emplace(name, basis);
      }
    }
  }

  void read_unloadable(TomlFields fields) {
    Unloadable gap{.basis = read_basis(fields, Severity::kFails)};
    if (const TomlEntry opset = fields["min-opset"]) gap.min_opset = read_count(opset);
    fields.finish({"names", "types"});
    gap.types = read_types(fields.required("types"));
    for (const TomlEntry name : fields.required("names").items()) {
      std::vector<Unloadable>& gaps = operator_named(name).unloadable;
      if (gap.types.empty()) gaps.clear();  // That is how a profile takes back what it inherits.
      gaps.push_back(gap);
    }
  }

  Profile& profile_;
  std::string folder_;
};

toml::table parse_toml(std::string_view text, const std::filesystem::path& path) {
  try {
    return toml::parse(text, path.string());
  } catch (const toml::parse_error& error) {
    fail(ErrorKind::kUsage,
         "{}: {}. A profile is TOML, like the one that 'onnx-rewrite targets webgpu' prints",
         place_of(error.source()), one_line(error.description()));
  }
}

/// Before all else, since a newer file is expected to have keys that we do not know.
void require_known_format(TomlEntry format, const std::filesystem::path& path) {
  if (!format)
    fail(ErrorKind::kUsage, "{}: a profile starts with 'format = {}'", path.string(), kProfileFormat);
  if (const int64_t version = format.number(1); version > kProfileFormat) {
    format.reject(fmt::format("it has format {}, and this release reads up to {}. Use a newer onnx-rewrite",
                              version, kProfileFormat));
  }
}

Profile base_of(TomlEntry extends, const BaseLoader& load_base) {
  if (!extends) return {};
  const std::string base = extends.text();
  try {
    return load_base(base);
  } catch (const Error& error) {
    extends.reject(error.what());
  }
}

}  // namespace

Profile read_toml_profile(std::string_view text, const std::filesystem::path& path,
                          const BaseLoader& load_base) {
  const toml::table table = parse_toml(text, path);
  TomlFields file({"a profile", &table});
  require_known_format(file["format"], path);
  Profile profile = base_of(file["extends"], load_base);
  profile.name = path.stem().string();
  ProfileReader(profile, path.parent_path().string()).read(file);
  return profile;
}

}  // namespace onnx_rewrite
