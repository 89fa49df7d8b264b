// A request is a list of values: the seconds, and then each input's name and content. An answer is a mark,
// and then the outputs or a sentence.
#include "runtime/isolated_session.h"

#include <fmt/format.h>

#include <array>
#include <csignal>
#include <limits>

#include "ir/elements.h"

namespace onnx_rewrite {
namespace {

constexpr char kDoneMark = '+';
constexpr char kFailedMark = '-';
constexpr char kTimedOutMark = '?';

std::string answer_in(ChildProcess::Reply reply, double seconds) {
  using enum ChildProcess::Reply::Kind;
  if (reply.kind == kMessage) return std::move(reply.message);
  if (reply.kind == kTimedOut) return fmt::format("{}it does not finish in {:.3g} s", kTimedOutMark, seconds);
  if (reply.kind == kKilled) return fmt::format("{}it was killed, perhaps for want of memory", kFailedMark);
  return fmt::format("{}ONNX Runtime crashes{}", kFailedMark,
                     reply.signal == SIGFPE ? " in an integer division, probably by zero" : "");
}

/// What follows the mark.
std::string_view require_done(std::string_view answer) {
  const std::string_view rest = answer.substr(1);
  if (answer.front() == kTimedOutMark) throw RuntimeTimeout(std::string(rest));
  if (answer.front() == kFailedMark) throw RuntimeFailure(std::string(rest));
  return rest;
}

std::string answer_of_run(const Session& session, std::string_view request,
                          std::span<const std::string> outputs) {
  Feeds feeds;
  while (!request.empty()) {
    const std::string name = take_run_value(request).tensor->strings.front();
    feeds[name] = take_run_value(request);
  }
  try {
    std::string answer{kDoneMark};
    for (RunValue& output : session.run(feeds, outputs)) serialize(std::exchange(output, {}), answer);
    return answer;
  } catch (const RuntimeFailure& failure) {
    return kFailedMark + std::string(failure.what());
  }
}

void serve(const Session& session, std::span<const std::string> outputs, const Channel& parent) {
  parent.send({&kDoneMark, 1});
  while (const std::optional<std::string> message = parent.receive()) {
    std::string_view request = *message;
    const double seconds = unpack_numbers(*take_run_value(request).tensor).front();
    ChildProcess run([&](const Channel& server) { server.send(answer_of_run(session, request, outputs)); });
    parent.send(answer_in(run.await_reply(seconds), seconds));
  }
}

}  // namespace

IsolatedSession::IsolatedSession(const Runtime& runtime, const std::filesystem::path& model,
                                 Optimizer optimizer, const std::vector<std::string>& outputs,
                                 Waiting waiting)
    : child_(std::make_unique<ChildProcess>([&](const Channel& parent) {
        try {
          serve(Session::from_file(runtime, model, optimizer), outputs, parent);
        } catch (const RuntimeFailure& failure) {
          parent.send(kFailedMark + std::string(failure.what()));
        }
      })),
      tick_(std::move(waiting.tick)) {
  require_done(answer_in(child_->await_reply(waiting.load_seconds, tick_), waiting.load_seconds));
}

std::vector<RunValue> IsolatedSession::run(const Feeds& feeds, double seconds) {
  std::string message;
  serialize({.tensor = make_float_tensor({}, std::array{static_cast<float>(seconds)})}, message);
  for (const auto& [name, value] : feeds) {
    serialize({.tensor = make_string_tensor({}, {name})}, message);
    serialize(value, message);
  }
  child_->send(std::exchange(message, {}));
  // The child keeps the time.
  message = answer_in(child_->await_reply(std::numeric_limits<double>::infinity(), tick_), seconds);
  std::vector<RunValue> outputs;
  for (std::string_view rest = require_done(message); !rest.empty();) outputs.push_back(take_run_value(rest));
  return outputs;
}

}  // namespace onnx_rewrite
