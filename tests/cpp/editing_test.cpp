// The parts that rewrites stand on: tree shapes, use lists, names and the applier.
#include <gtest/gtest.h>

#include <algorithm>

#include "passes/lower/tree.h"
#include "rewrite/apply/applier.h"
#include "rewrite/builder.h"
#include "tests/cpp/integrity.h"
#include "tests/cpp/support.h"

namespace onnx_rewrite::tests {
namespace {

const Value& value_named(const Model& model, std::string_view name) {
  const Value* found = nullptr;
  for_each_value(model.graph(), [&](const Value& value) { found = value.name() == name ? &value : found; });
  if (!found) throw std::out_of_range("no such value");
  return *found;
}

/// Also checks that each node has 2 to `width` children, which share its leaves in order.
size_t checked_depth(const Branch& branch, size_t width) {
  if (branch.is_leaf()) {
    EXPECT_EQ(branch.leaf_count(), 1U);
    return 0;
  }
  EXPECT_TRUE(branch.children.size() >= 2 && branch.children.size() <= width);
  size_t depth = 0;
  size_t next = branch.begin;
  for (const Branch& child : branch.children) {
    EXPECT_EQ(std::exchange(next, child.end), child.begin);
    depth = std::max(depth, checked_depth(child, width));
  }
  EXPECT_EQ(next, branch.end);
  return depth + 1;
}

TEST(Tree, SmallestHasTheFewestNodesAndTheLeastDepth) {
  for (size_t width = 2; width <= 9; ++width) {
    for (size_t leaves = 2; leaves <= 220; ++leaves) {
      size_t least_depth = 0;
      for (size_t reach = 1; reach < leaves; reach *= width) ++least_depth;
      const Branch tree = smallest_tree(leaves, width);
      ASSERT_EQ(tree.leaf_count(), leaves);
      ASSERT_EQ(checked_depth(tree, width), least_depth) << leaves << " by " << width;
      ASSERT_EQ(tree.node_count(), (leaves + width - 3) / (width - 1)) << leaves << " by " << width;
    }
  }
}

TEST(Tree, EvenNeedsSmallFactors) {
  EXPECT_FALSE(even_tree(14, 6));
  const Branch tree = even_tree(60, 6).value();
  EXPECT_EQ(checked_depth(tree, 6), 3U);
  for (const Branch& child : tree.children) EXPECT_EQ(child.leaf_count(), 60 / tree.children.size());
}

TEST(Uses, IncludeGraphOutputsAndReadsFromBranches) {
  const LoadedModel loaded = model_from_text(R"(g (bool c, float x) => (float r, float y) {
      r = Relu (x)
      y = If (c) <then_branch = a () => (float t) { t = Add (r, r) }, else_branch = b () => (float e) { e = Neg (x) }> })");
  const std::span<const Use> uses = value_named(*loaded.model, "r").uses();
  EXPECT_EQ(uses.size(), 3U);
  EXPECT_EQ(std::ranges::count(uses, nullptr, &Use::node), 1);
}

TEST(Uses, StayRightWhenReadersGoInAnyOrder) {
  const LoadedModel loaded = model_from_text(
      "g (float x) => (float y) { a = Add (x, x)  b = Neg (x)  c = Mul (x, x)  y = Abs (x) }");
  Model& model = *loaded.model;
  for (const std::string_view name : {"a", "c", "b"}) {
    model.edit(model.graph()).remove(*value_named(model, name).producer());
    assert_integrity(model);
  }
  EXPECT_EQ(value_named(model, "x").uses().size(), 1U);
}

TEST(Integrity, SeesAReadBeforeItsDefinition) {
  const LoadedModel loaded = model_from_text("g (float x) => (float y) { a = Neg (x)  y = Abs (a) }");
  Model& model = *loaded.model;
  model.edit(model.graph()).move(*value_named(model, "a").producer(), nullptr);
  EXPECT_THROW(assert_integrity(model), std::logic_error);
}

TEST(Names, AvoidEveryScopeAndStrayValueInfo) {
  const LoadedModel loaded = model_from_text(R"(g (bool c, float x) => (float t_3) <float t_4> {
      t_3 = If (c) <then_branch = a () => (float t) { t = Abs (x) }, else_branch = b () => (float t_2) { t_2 = Neg (x) }> })");
  NameAllocator names(*loaded.model);
  EXPECT_EQ(names.value_name("t"), "t_5");
  EXPECT_EQ(names.value_name("t"), "t_6");
}

/// Replaces the producer of `y` with a node that reads just `input`.
void replace_y(Model& model, std::string_view input) {
  const Node& subject = *value_named(model, "y").producer();
  Builder builder(subject);
  builder.add({.op = "Abs",
               .inputs = {&value_named(model, input)},
               .outputs = {subject.output(0)},
               .replaces = &subject});
  Applier(model).apply(builder.finish("was replaced"));
  assert_integrity(model);
}

TEST(Applier, RemovesOnlyWhatThePatchOrphaned) {
  const LoadedModel loaded =
      model_from_text(R"(g (float x, float given) => (float y, float shared) <float w = {2}> {
      unread = Sin (x)  shared = Cos (x)  a = Mul (given, w)  b = Add (a, shared)  [last] y = Neg (b) })");
  const Value& weight = value_named(*loaded.model, "w");
  replace_y(*loaded.model, "x");
  EXPECT_EQ(operators_of(*loaded.model), "Sin Cos Abs");
  EXPECT_TRUE(weight.is_removed());
  EXPECT_TRUE(value_named(*loaded.model, "given").is_graph_input());
  EXPECT_EQ(value_named(*loaded.model, "y").producer()->name(), "last");
}

TEST(Applier, KeepsAnOperatorThatMayHaveEffects) {
  const LoadedModel loaded = model_from_text("g (float x) => (float y) { a = local.Print (x)  y = Neg (a) }");
  replace_y(*loaded.model, "x");
  EXPECT_EQ(operators_of(*loaded.model), "Print Abs");
}

TEST(Applier, HoistsAConstantThatIsDefinedLater) {
  const LoadedModel loaded =
      model_from_text("g (float x) => (float y) { y = Neg (x)  k = Constant <value_float = 1.0> () }");
  replace_y(*loaded.model, "k");
  EXPECT_EQ(operators_of(*loaded.model), "Constant Abs");
}

}  // namespace
}  // namespace onnx_rewrite::tests
