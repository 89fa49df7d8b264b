#include "runtime/trial_load.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>

#include "io/file/descriptor.h"
#include "io/file/temporary.h"

namespace onnx_rewrite {
namespace {

/// The child has to die quietly, and without the handlers that remove the parent's temporary files.
void detach_from_parent() {
  constexpr unsigned kMostSeconds = 60;
  for (int number = 1; number < NSIG; ++number) {
    if (std::signal(number, SIG_DFL) == SIG_IGN && number != SIGALRM) std::signal(number, SIG_IGN);
  }
  const Descriptor nowhere(::open("/dev/null", O_RDWR));
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) ::dup2(nowhere.get(), stream);
  const rlimit no_core{};
  ::setrlimit(RLIMIT_CORE, &no_core);
  sigset_t none;
  sigemptyset(&none);
  pthread_sigmask(SIG_SETMASK, &none, nullptr);
  ::alarm(kMostSeconds);
}

[[noreturn]] void load_and_answer(const Runtime& runtime, const std::filesystem::path& model,
                                  Optimizer optimizer, const Descriptor& answer) noexcept {
  detach_from_parent();
  std::string fault;
  try {
    Session::from_file(runtime, model, optimizer);
  } catch (const RuntimeFailure& failure) {
    fault = failure.what();
  } catch (const std::exception&) {
    ::_exit(1);
  }
  ::_exit(::write(answer.get(), fault.data(), fault.size()) < 0 ? 1 : 0);
}

std::string read_to_end(const Descriptor& pipe) {
  std::string text;
  std::array<char, 4096> buffer{};
  while (const ssize_t count = ::read(pipe.get(), buffer.data(), buffer.size())) {
    if (count < 0 && errno != EINTR) break;
    if (count > 0) text.append(buffer.data(), count);
  }
  return text;
}

bool ends_in_crash(pid_t child) {
  int status = 0;
  while (::waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  return WIFSIGNALED(status) && is_crash_signal(WTERMSIG(status));
}

}  // namespace

std::optional<std::string> find_load_fault(const Runtime& runtime, const std::filesystem::path& model,
                                           Optimizer optimizer) {
  std::array<int, 2> ends{};
  if (::pipe(ends.data()) != 0) return std::nullopt;
  const Descriptor reader(ends[0]);
  pid_t child = -1;
  {
    const Descriptor writer(ends[1]);
    ::fcntl(writer.get(), F_SETFD, FD_CLOEXEC);
    const SignalBlock until_detached;
    child = ::fork();
    if (child == 0) load_and_answer(runtime, model, optimizer, writer);
  }
  if (child < 0) return std::nullopt;
  const std::string fault = read_to_end(reader);
  if (ends_in_crash(child)) return "it crashes";
  return fault.empty() ? std::nullopt : std::optional(fault);
}

}  // namespace onnx_rewrite
