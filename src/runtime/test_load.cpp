#include "runtime/test_load.h"

#include "runtime/child_process.h"

namespace onnx_rewrite {

TestLoad test_load(const Runtime& runtime, const std::vector<std::filesystem::path>& models,
                   Optimizer optimizer) {
  using enum TestLoad::Outcome;
  constexpr double kMostSeconds = 60;
  ChildProcess child([&](const Channel& parent) {
    try {
      for (const std::filesystem::path& model : models) Session::from_file(runtime, model, optimizer);
      parent.send("");
    } catch (const RuntimeFailure& failure) {
      parent.send(failure.what());
    }
  });
  const ChildProcess::Reply reply = child.await_reply(kMostSeconds);
  if (reply.kind == ChildProcess::Reply::Kind::kCrashed) return {kFails, "it crashes"};
  if (reply.kind != ChildProcess::Reply::Kind::kMessage ||
      reply.message.find("bad_alloc") != std::string::npos)
    return {};
  return {reply.message.empty() ? kLoads : kFails, reply.message};
}

}  // namespace onnx_rewrite
