#include "runtime/child_process.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <bit>
#include <cerrno>
#include <csignal>
#include <span>
#include <thread>

#include "io/file/temporary.h"
#include "runtime/runtime.h"
#include "stopwatch.h"

namespace onnx_rewrite {
namespace {

using LengthBytes = std::array<char, sizeof(uint64_t)>;

/// `transfer` moves some of the bytes, as `send` and `recv` do.
template <typename Byte>
bool transfer_all(std::span<Byte> bytes, auto transfer) {
  while (!bytes.empty()) {
    const ssize_t count = transfer(bytes.data(), std::min(bytes.size(), kLargestTransfer));
    if (count == 0 || (count < 0 && errno != EINTR)) return false;
    if (count > 0) bytes = bytes.subspan(count);
  }
  return true;
}

/// The child has to die quietly, and without the handlers that remove the parent's temporary files.
void detach_from_parent() {
  for (int number = 1; number < NSIG; ++number) {
    if (std::signal(number, SIG_DFL) == SIG_IGN && number != SIGCHLD) std::signal(number, SIG_IGN);
  }
  const Descriptor nowhere(::open("/dev/null", O_RDWR));
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) ::dup2(nowhere.get(), stream);
  const rlimit no_core{};
  ::setrlimit(RLIMIT_CORE, &no_core);
  sigset_t none;
  sigemptyset(&none);
  pthread_sigmask(SIG_SETMASK, &none, nullptr);
}

void exit_with_parent(int socket) {
  pollfd hang_up{.fd = socket};
  while (::poll(&hang_up, 1, -1) < 0 && errno == EINTR) {
  }
  ::_exit(0);
}

[[noreturn]] void work_as_child(const std::function<void(const Channel&)>& work, Descriptor socket) noexcept {
  detach_from_parent();
  const int number = socket.get();
  const Channel channel(std::move(socket));
  try {
    std::thread(exit_with_parent, number).detach();
    work(channel);
  } catch (...) {
    std::raise(SIGKILL);  // It lacks memory or threads, which is no fault of the work.
  }
  ::_exit(0);
}

}  // namespace

void Channel::send(std::string_view message) const {
  const auto put = [&](const char* data, size_t size) {
    return ::send(socket_.get(), data, size, MSG_NOSIGNAL);
  };
  const auto length = std::bit_cast<LengthBytes>(uint64_t{message.size()});
  if (transfer_all<const char>(length, put)) transfer_all<const char>(message, put);
}

std::optional<std::string> Channel::receive() const {
  const auto get = [&](char* data, size_t size) { return ::recv(socket_.get(), data, size, MSG_WAITALL); };
  LengthBytes length{};
  if (!transfer_all<char>(length, get)) return std::nullopt;
  std::string message(std::bit_cast<uint64_t>(length), '\0');
  if (!transfer_all<char>(message, get)) return std::nullopt;
  return message;
}

void Channel::hang_up() const noexcept { ::shutdown(socket_.get(), SHUT_RDWR); }

bool Channel::is_ready_within(int milliseconds) const {
  pollfd readable{.fd = socket_.get(), .events = POLLIN};
  return ::poll(&readable, 1, milliseconds) > 0;
}

ChildProcess::ChildProcess(const std::function<void(const Channel&)>& work) {
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()) != 0)
    fail_system("start a process for", "ONNX Runtime");
  Descriptor parents_end(ends[0]);
  Descriptor childs_end(ends[1]);
  for (const int end : {parents_end.get(), childs_end.get()}) ::fcntl(end, F_SETFD, FD_CLOEXEC);
  const SignalBlock until_detached;
  id_ = ::fork();
  if (id_ < 0) fail_system("start a process for", "ONNX Runtime");
  if (id_ == 0) {
    ::close(parents_end.get());
    work_as_child(work, std::move(childs_end));
  }
  channel_ = Channel(std::move(parents_end));
}

ChildProcess::Reply ChildProcess::await_reply(double seconds, const std::function<void()>& while_waiting) {
  constexpr int kMillisecondsPerTick = 100;
  Stopwatch stopwatch;
  while (!channel_.is_ready_within(kMillisecondsPerTick)) {
    if (while_waiting) while_waiting();
    seconds -= stopwatch.lap();
    if (seconds > 0) continue;
    end();
    return {Reply::Kind::kTimedOut};
  }
  if (std::optional<std::string> message = channel_.receive()) return {.message = *std::move(message)};
  const int signal = end();
  return {signal == 0 || is_crash_signal(signal) ? Reply::Kind::kCrashed : Reply::Kind::kKilled, "", signal};
}

int ChildProcess::end() noexcept {
  if (id_ < 0) return 0;
  // Hanging up ends it. A signal could reach another process, where the caller ignores SIGCHLD.
  channel_.hang_up();
  int status = 0;
  while (::waitpid(id_, &status, 0) < 0 && errno == EINTR) {
  }
  id_ = -1;
  return WIFSIGNALED(status) ? WTERMSIG(status) : 0;
}

}  // namespace onnx_rewrite
