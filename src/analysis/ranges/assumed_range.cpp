#include "analysis/ranges/assumed_range.h"

#include <fmt/ranges.h>

#include <set>

#include "analysis/constants/constants.h"
#include "analysis/ranges/integer_tensors.h"
#include "fail.h"
#include "ir/model.h"

namespace onnx_rewrite {
namespace {

const Declaration& input_with_range(const Model& model, const AssumedRange& range) {
  std::vector<std::string_view> names;
  for (const Declaration* input : open_inputs(model.graph())) {
    if (input->value->name() == range.input) return *input;
    names.push_back(input->value->name());
  }
  fail(ErrorKind::kUsage, "--assume-range: the model has no input '{}'. Its inputs are: {}", range.input,
       fmt::join(names, ", "));
}

void require_fitting_range(const Declaration& input, const AssumedRange& range) {
  if (!input.type || !is_plain_integer(input.type->element)) {
    fail(ErrorKind::kUsage,
         "--assume-range: the input '{}' is {}. Name a tensor of integers of 8 bits or more", range.input,
         input.type ? type_name(input.type->element) : "no tensor");
  }
  const Bounds declared{range.least, range.most};
  if (const Bounds type = bounds_of_type(input.type->element); !type.contains(declared)) {
    fail(ErrorKind::kUsage, "--assume-range: the input '{}' is {}, so its range has to lie in {}",
         range.input, type_name(input.type->element), bounds_text(type));
  }
  const TensorPtr& usual = input.value->initializer();
  if (usual && usual->element_count() > 0 && !declared.contains(bounds_of_elements(*usual))) {
    fail(ErrorKind::kUsage, "--assume-range: the default of '{}' spans {}. Declare a range that holds it",
         range.input, bounds_text(bounds_of_elements(*usual)));
  }
}

}  // namespace

void require_fitting_ranges(const Model& model, const AssumedRanges& ranges) {
  std::set<std::string_view> seen;
  for (const AssumedRange& range : ranges) {
    require_fitting_range(input_with_range(model, range), range);
    if (!seen.insert(range.input).second)
      fail(ErrorKind::kUsage, "--assume-range: '{}' is given twice. Keep one range", range.input);
  }
}

}  // namespace onnx_rewrite
