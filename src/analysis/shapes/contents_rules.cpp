// Follows the elements of small integer tensors, which is how exporters compute shapes.
#include <algorithm>
#include <functional>
#include <numeric>

#include "analysis/shapes/dim_functions.h"
#include "analysis/shapes/rules.h"
#include "analysis/shapes/slices.h"
#include "ir/elements.h"

namespace onnx_rewrite {
namespace {

using Index = std::vector<int64_t>;

/// A small input, by position.
class Grid {
 public:
  Grid(const NodeView& view, size_t input)
      : elements_(view.contents(input)), dims_(*numbers_of(view.shape(input))) {}

  const Dims& dims() const { return dims_; }

  const Dim& at(std::span<const int64_t> index) const {
    require(index.size() == dims_.size());
    int64_t flat = 0;
    for (size_t axis = 0; axis < dims_.size(); ++axis) {
      require(index[axis] >= 0 && index[axis] < dims_[axis]);
      flat = flat * dims_[axis] + index[axis];
    }
    return elements_[flat];
  }

  const Dim& broadcast_at(const Index& index) const {
    require(index.size() >= dims_.size());
    Index own(index.end() - std::ssize(dims_), index.end());
    for (size_t axis = 0; axis < own.size(); ++axis) own[axis] = dims_[axis] == 1 ? 0 : own[axis];
    return at(own);
  }

 private:
  std::vector<Dim> elements_;
  Dims dims_;
};

void fill(NodeView& view, const std::function<Dim(const Index&)>& element_at, size_t output = 0) {
  const Dims dims = *numbers_of(*view.output(output).shape);
  std::vector<Dim> contents(*element_count(dims));
  Index index(dims.size());
  for (Dim& element : contents) {
    element = element_at(index);
    for (size_t axis = dims.size(); axis-- > 0;) {
      if (++index[axis] < dims[axis]) break;
      index[axis] = 0;
    }
  }
  view.output(output).contents = std::move(contents);
}

bool is_followed(const Facts& facts) {
  return (is_integer(facts.type) || facts.type == ElementType::kBool) && small_count(facts.shape);
}

/// Most nodes are about other tensors, and leave here without the cost of an exception.
ShapeRule if_followed(ShapeRule rule) {
  return [rule = std::move(rule)](NodeView& view) {
    if (std::ranges::all_of(view.outputs(), is_followed) && !view.outputs().empty()) rule(view);
  };
}

Dim truth(bool is_surely_true, bool is_surely_false) {
  return is_surely_true || is_surely_false ? Dim(is_surely_true ? 1 : 0) : Dim();
}

Dim less_or_equal(const Dim& a, const Dim& b) { return truth(is_at_most(a, b), is_at_most(b + 1, a)); }

Dim equal(const Dim& a, const Dim& b) {
  return truth(is_same(a, b), is_at_most(a + 1, b) || is_at_most(b + 1, a));
}

Dim divide(const Dim& a, const Dim& b) {
  return b.bounds().high < 0 ? trunc_div(0 - a, 0 - b) : trunc_div(a, b);
}

/// With operands that are not negative, both of Mod's conventions agree.
Dim remainder(const Dim& a, const Dim& b) { return a.bounds().low >= 0 ? a - floor_div(a, b) * b : Dim(); }

/// Combines the inputs from left to right.
ShapeRule elementwise(std::function<Dim(const Dim&, const Dim&)> combine) {
  return if_followed([combine = std::move(combine)](NodeView& view) {
    require(view.opset() >= 7 && view.input_count() > 0);
    std::vector<Grid> inputs;
    inputs.reserve(view.input_count());
    for (size_t i = 0; i < view.input_count(); ++i) inputs.emplace_back(view, i);
    fill(view, [&](const Index& index) {
      Dim result = inputs.front().broadcast_at(index);
      for (const Grid& next : std::span(inputs).subspan(1))
        result = combine(result, next.broadcast_at(index));
      return result;
    });
  });
}

ShapeRule unary(std::function<Dim(const Dim&)> convert) {
  return if_followed([convert = std::move(convert)](NodeView& view) {
    std::vector<Dim> contents = view.contents(0);
    std::ranges::transform(contents, contents.begin(), convert);
    view.output().contents = std::move(contents);
  });
}

void follow_cast(NodeView& view) {
  std::vector<Dim> contents = view.contents(0);
  if (view.output().type == ElementType::kBool) {
    for (Dim& element : contents) element = 1 - equal(element, 0);
  }
  view.output().contents = std::move(contents);
}

void follow_where(NodeView& view) {
  const Grid condition(view, 0);
  const Grid if_true(view, 1);
  const Grid if_false(view, 2);
  fill(view, [&](const Index& index) {
    const Dim& first = if_true.broadcast_at(index);
    const Dim& second = if_false.broadcast_at(index);
    const std::optional<int64_t> choice = condition.broadcast_at(index).number();
    if (choice) return *choice != 0 ? first : second;
    return is_same(first, second) ? first : Dim();
  });
}

void follow_gather(NodeView& view) {
  const Grid data(view, 0);
  const Grid indices(view, 1);
  const auto axis = static_cast<std::ptrdiff_t>(normalized_axis(view.integer("axis", 0), data.dims().size()));
  fill(view, [&](Index index) {
    require(index.size() + 1 == data.dims().size() + indices.dims().size());
    const auto first = index.begin() + axis;
    const auto last = first + std::ssize(indices.dims());
    const std::optional<int64_t> chosen = indices.at({first, last}).number();
    if (!chosen) return Dim();
    index.insert(index.erase(first, last), *chosen < 0 ? *chosen + data.dims()[axis] : *chosen);
    return data.at(index);
  });
}

void follow_slice(NodeView& view) {
  const Grid data(view, 0);
  const std::vector<AxisSlice> slices = read_slices(view);
  fill(view, [&](Index index) {
    for (size_t axis = 0; axis < index.size(); ++axis) {
      const AxisSlice& slice = slices[axis];
      const std::optional<int64_t> source =
          (slice.first + Dim(slice.step.value_or(0)) * index[axis]).number();
      require(source.has_value());
      index[axis] = *source;
    }
    return data.at(index);
  });
}

void follow_concat(NodeView& view) {
  const size_t axis = normalized_axis(view.integer("axis", 1), view.output().shape->size());
  std::vector<Grid> parts;
  parts.reserve(view.input_count());
  for (size_t i = 0; i < view.input_count(); ++i) require(parts.emplace_back(view, i).dims().size() > axis);
  fill(view, [&](Index index) {
    for (const Grid& part : parts) {
      if (index[axis] < part.dims()[axis]) return part.at(index);
      index[axis] -= part.dims()[axis];
    }
    return Dim();
  });
}

void follow_split(NodeView& view) {
  const Grid data(view, 0);
  const size_t axis = normalized_axis(view.integer("axis", 0), data.dims().size());
  int64_t offset = 0;
  for (size_t part = 0; part < view.outputs().size(); ++part) {
    const auto shifted = [&](Index index) {
      index[axis] += offset;
      return data.at(index);
    };
    fill(view, shifted, part);
    offset += *(*view.output(part).shape)[axis].number();
  }
}

void follow_transpose(NodeView& view) {
  const Grid data(view, 0);
  Index reversed(data.dims().size());
  std::iota(reversed.rbegin(), reversed.rend(), 0);
  const Index permutation = view.attribute("perm", reversed);
  fill(view, [&](const Index& index) {
    require(permutation.size() == index.size());
    Index source(index.size());
    for (size_t axis = 0; axis < index.size(); ++axis)
      source[normalized_axis(permutation[axis], index.size())] = index[axis];
    return data.at(source);
  });
}

void follow_expand(NodeView& view) {
  const Grid data(view, 0);
  fill(view, [&](const Index& index) { return data.broadcast_at(index); });
}

void follow_constant_of_shape(NodeView& view) {
  const auto value = view.attribute<TensorPtr>("value", nullptr);
  const auto numbers = value && value->element_count() == 1 ? read_integers(*value) : std::nullopt;
  require(numbers.has_value());
  fill(view, [&](const Index& /*index*/) { return numbers->front(); });
}

void follow_range(NodeView& view) {
  fill(view, [&](const Index& index) { return view.scalar(0) + view.scalar(2) * index.at(0); });
}

/// Only for a reduction to one element.
ShapeRule reduction(int64_t start, std::function<Dim(const Dim&, const Dim&)> combine) {
  return if_followed([start, combine = std::move(combine)](NodeView& view) {
    const std::vector<Dim> elements = view.contents(0);
    view.output().contents = {std::accumulate(elements.begin(), elements.end(), Dim(start), combine)};
  });
}

/// A Constant whose value a function's caller gives.
void follow_constant(NodeView& view) {
  if (const auto* tensor = view.find_attribute<TensorPtr>("value")) view.output() = facts_of(*tensor);
  if (const auto* number = view.find_attribute<int64_t>("value_int")) view.output().contents = {Dim(*number)};
  if (const auto* numbers = view.find_attribute<Index>("value_ints"))
    view.output().contents.emplace(numbers->begin(), numbers->end());
}

void add_arithmetic(ShapeRules& rules) {
  rules.add({"Add"}, elementwise(std::plus()));
  rules.add({"Sub"}, elementwise(std::minus()));
  rules.add({"Mul", "And"}, elementwise(std::multiplies()));
  rules.add({"Div"}, elementwise(divide));
  rules.add({"Mod"}, elementwise(remainder));
  rules.add({"Min"}, elementwise(min_of));
  rules.add({"Max", "Or"}, elementwise(max_of));
  rules.add({"Equal"}, elementwise(equal));
  rules.add({"LessOrEqual"}, elementwise(less_or_equal));
  rules.add({"GreaterOrEqual"}, elementwise([](const Dim& a, const Dim& b) { return less_or_equal(b, a); }));
  rules.add({"Less"}, elementwise([](const Dim& a, const Dim& b) { return 1 - less_or_equal(b, a); }));
  rules.add({"Greater"}, elementwise([](const Dim& a, const Dim& b) { return 1 - less_or_equal(a, b); }));
  rules.add({"Neg"}, unary([](const Dim& a) { return 0 - a; }));
  rules.add({"Not"}, unary([](const Dim& a) { return 1 - a; }));
  rules.add({"Abs"}, unary([](const Dim& a) { return max_of(a, 0 - a); }));
  rules.add({"ReduceProd"}, reduction(1, std::multiplies()));
  rules.add({"ReduceSum"}, reduction(0, std::plus()));
}

}  // namespace

void add_contents_rules(ShapeRules& rules) {
  add_arithmetic(rules);
  rules.add({"Identity"}, [](NodeView& view) { view.output() = view.input(0); });
  rules.add({"Constant"}, follow_constant);
  rules.add({"Reshape", "Squeeze", "Unsqueeze", "Flatten"}, unary(std::identity()));
  rules.add({"Cast", "CastLike"}, if_followed(follow_cast));
  rules.add({"Where"}, if_followed(follow_where));
  rules.add({"Gather"}, if_followed(follow_gather));
  rules.add({"Slice"}, if_followed(follow_slice));
  rules.add({"Concat"}, if_followed(follow_concat));
  rules.add({"Split"}, if_followed(follow_split));
  rules.add({"Transpose"}, if_followed(follow_transpose));
  rules.add({"Expand"}, if_followed(follow_expand));
  rules.add({"ConstantOfShape"}, if_followed(follow_constant_of_shape));
  rules.add({"Range"}, if_followed(follow_range));
}

}  // namespace onnx_rewrite
