#include "runtime/test_load.h"

#include <algorithm>
#include <deque>

#include "runtime/child_process.h"

namespace onnx_rewrite {
namespace {

TestLoad outcome_of(const ChildProcess::Reply& reply) {
  using enum TestLoad::Outcome;
  if (reply.kind == ChildProcess::Reply::Kind::kCrashed) return {kFails, "it crashes"};
  if (reply.kind != ChildProcess::Reply::Kind::kMessage ||
      reply.message.find("bad_alloc") != std::string::npos)
    return {};
  return {reply.message.empty() ? kLoads : kFails, reply.message};
}

}  // namespace

TestLoad test_load(const Runtime& runtime, const std::vector<std::filesystem::path>& models,
                   Optimizer optimizer) {
  constexpr double kMostSeconds = 60;
  constexpr size_t kChildren = 2;
  std::deque<ChildProcess> children;
  for (size_t first = 0; first < std::min(kChildren, models.size()); ++first) {
    children.emplace_back([&](const Channel& parent) {
      try {
        for (size_t i = first; i < models.size(); i += kChildren)
          Session::from_file(runtime, models[i], optimizer);
        parent.send("");
      } catch (const RuntimeFailure& failure) {
        parent.send(failure.what());
      }
    });
  }
  for (ChildProcess& child : children) {
    if (TestLoad outcome = outcome_of(child.await_reply(kMostSeconds)); !outcome.loads()) return outcome;
  }
  return {TestLoad::Outcome::kLoads};
}

}  // namespace onnx_rewrite
