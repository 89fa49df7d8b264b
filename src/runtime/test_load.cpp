#include "runtime/test_load.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <thread>

#include "io/file/descriptor.h"
#include "io/file/temporary.h"

namespace onnx_rewrite {
namespace {

// The child's answer starts with one of these. The exit status would not do, since a caller may ignore
// SIGCHLD.
constexpr char kLoadsMark = '+';
constexpr char kFailsMark = '-';
constexpr char kUnknownMark = '?';

/// The child has to die quietly, and without the handlers that remove the parent's temporary files.
void detach_from_parent() {
  for (int number = 1; number < NSIG; ++number) {
    if (std::signal(number, SIG_DFL) == SIG_IGN) std::signal(number, SIG_IGN);
  }
  const Descriptor nowhere(::open("/dev/null", O_RDWR));
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) ::dup2(nowhere.get(), stream);
  const rlimit no_core{};
  ::setrlimit(RLIMIT_CORE, &no_core);
  sigset_t none;
  sigemptyset(&none);
  pthread_sigmask(SIG_SETMASK, &none, nullptr);
}

[[noreturn]] void answer_and_exit(int channel, char mark, const std::string& text = {}) {
  const std::string answer = mark + text;
  ::_exit(::write(channel, answer.data(), answer.size()) < 0 ? 1 : 0);
}

/// The parent writes nothing, so the channel stirs only when its end is closed.
void give_up_in_time(int channel) {
  constexpr int kMostMilliseconds = 60'000;
  pollfd parent{.fd = channel, .events = POLLIN};
  while (::poll(&parent, 1, kMostMilliseconds) < 0 && errno == EINTR) {
  }
  answer_and_exit(channel, kUnknownMark);
}

[[noreturn]] void load_as_child(const Runtime& runtime, const std::vector<std::filesystem::path>& models,
                                Optimizer optimizer, int channel) noexcept {
  detach_from_parent();
  try {
    std::thread(give_up_in_time, channel).detach();
    for (const std::filesystem::path& model : models) Session::from_file(runtime, model, optimizer);
    answer_and_exit(channel, kLoadsMark);
  } catch (const RuntimeFailure& failure) {
    const bool lacks_memory = std::string_view(failure.what()).find("bad_alloc") != std::string_view::npos;
    answer_and_exit(channel, lacks_memory ? kUnknownMark : kFailsMark, failure.what());
  } catch (...) {
    answer_and_exit(channel, kUnknownMark);
  }
}

std::string read_to_end(const Descriptor& channel) {
  std::string text;
  std::array<char, 4096> buffer{};
  while (const ssize_t count = ::read(channel.get(), buffer.data(), buffer.size())) {
    if (count < 0 && errno != EINTR) break;
    if (count > 0) text.append(buffer.data(), count);
  }
  return text;
}

/// Waits for the child.
bool is_killed_from_outside(pid_t child) {
  int status = 0;
  while (::waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  return WIFSIGNALED(status) && !is_crash_signal(WTERMSIG(status));
}

}  // namespace

TestLoad test_load(const Runtime& runtime, const std::vector<std::filesystem::path>& models,
                   Optimizer optimizer) {
  using enum TestLoad::Outcome;
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()) != 0) return {};
  const Descriptor parents_end(ends[0]);
  pid_t child = -1;
  {
    const Descriptor childs_end(ends[1]);
    for (const int end : {parents_end.get(), childs_end.get()}) ::fcntl(end, F_SETFD, FD_CLOEXEC);
    const SignalBlock until_detached;
    child = ::fork();
    if (child == 0) {
      ::close(parents_end.get());
      load_as_child(runtime, models, optimizer, childs_end.get());
    }
  }
  if (child < 0) return {};
  const std::string answer = read_to_end(parents_end);
  if (is_killed_from_outside(child) || answer.starts_with(kUnknownMark)) return {};
  if (answer.starts_with(kLoadsMark)) return {kLoads};
  return {kFails, answer.empty() ? "it crashes" : answer.substr(1)};
}

}  // namespace onnx_rewrite
