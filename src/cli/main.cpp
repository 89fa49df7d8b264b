#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <string_view>

#include "cli/program.h"
#include "io/file/platform.h"
#include "io/file/temporary.h"
#include "runtime/runtime.h"

namespace {

std::string_view diagnosis_of_crash() {
  if (!onnx_rewrite::is_runtime_at_work())
    return "onnx-rewrite: error: it crashed. That is a fault in onnx-rewrite, so please report it\n";
  return "onnx-rewrite: error: ONNX Runtime crashed as it computed constants. Nothing was written. Pass "
         "--no-fold-constants\n";
}

void clean_up_and_die(int signal_number) {
  onnx_rewrite::TemporaryPath::remove_all();
  if (onnx_rewrite::is_crash_signal(signal_number)) {
    const std::string_view text = diagnosis_of_crash();
    [[maybe_unused]] const ssize_t written = ::write(STDERR_FILENO, text.data(), text.size());
  }
  std::signal(signal_number, SIG_DFL);
  std::raise(signal_number);
}

void handle_signals() {
  // A closed pipe and a file size limit then fail the write, which has its own message and exit status.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  // Job schedulers end a run with the middle four. The last five are how a model can bring down the runtime
  // that folds its constants.
  for (const int signal_number : {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGALRM, SIGUSR1, SIGUSR2, SIGXCPU,
                                  SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV}) {
    // What nohup or a shell has set to be ignored stays so.
    if (std::signal(signal_number, clean_up_and_die) == SIG_IGN) std::signal(signal_number, SIG_IGN);
  }
}

}  // namespace

int main(int argc, char** argv) {
  handle_signals();
  onnx_rewrite::platform::tune_allocator();
  const auto status = onnx_rewrite::cli::run_program({argv + 1, argv + argc});
  std::fflush(nullptr);
  std::_Exit(static_cast<int>(status));  // Freeing ONNX's schemas would take as long as a small job.
}
