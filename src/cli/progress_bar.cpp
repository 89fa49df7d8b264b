#include "cli/progress_bar.h"

#include <fmt/format.h>

#include <algorithm>
#include <string>
#include <utility>

#include "cli/terminal.h"
#include "report/layout.h"

namespace onnx_rewrite::cli {

ProgressBar::ProgressBar(bool is_wanted) : is_enabled_(is_wanted && is_terminal(stderr)) {}

void ProgressBar::update(uint64_t done, uint64_t total) {
  constexpr uint64_t kCells = 30;
  constexpr double kSecondsPerFrame = 0.1;
  if (!is_enabled_ || total == 0) return;
  const double elapsed = stopwatch_.lap();
  if (std::exchange(has_started_, true)) seconds_until_drawn_ -= elapsed;
  if (seconds_until_drawn_ > 0) return;
  seconds_until_drawn_ = kSecondsPerFrame;
  const std::string line = fmt::format("writing [{:<{}}] {} of {}", std::string(done * kCells / total, '#'),
                                       kCells, size_text(done), size_text(total));
  drawn_width_ = std::max(drawn_width_, static_cast<int>(line.size()));
  std::fprintf(stderr, "\r%-*s", drawn_width_, line.c_str());
}

void ProgressBar::erase() noexcept {
  if (drawn_width_ > 0) std::fprintf(stderr, "\r%*s\r", std::exchange(drawn_width_, 0), "");
}

}  // namespace onnx_rewrite::cli
