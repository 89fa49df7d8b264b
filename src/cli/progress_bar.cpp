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
  if (total == 0 || !is_frame_due()) return;
  draw(fmt::format("writing [{:<{}}] {} of {}", std::string(done * kCells / total, '#'), kCells,
                   size_text(done), size_text(total)));
}

void ProgressBar::show(std::string_view activity) {
  if (is_frame_due()) draw(fmt::format("verifying, {:.0f} s: {}", seconds_, activity));
}

bool ProgressBar::is_frame_due() {
  constexpr double kSecondsPerFrame = 0.1;
  if (!is_enabled_) return false;
  const double elapsed = stopwatch_.lap();
  if (std::exchange(has_started_, true)) seconds_ += elapsed;
  if (seconds_ < next_frame_) return false;
  next_frame_ = seconds_ + kSecondsPerFrame;
  return true;
}

void ProgressBar::draw(const std::string& line) {
  drawn_width_ = std::max(drawn_width_, static_cast<int>(line.size()));
  std::fprintf(stderr, "\r%-*s", drawn_width_, line.c_str());
}

void ProgressBar::erase() noexcept {
  if (drawn_width_ > 0) std::fprintf(stderr, "\r%*s\r", std::exchange(drawn_width_, 0), "");
}

}  // namespace onnx_rewrite::cli
