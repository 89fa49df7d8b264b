#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "stopwatch.h"

namespace onnx_rewrite::cli {

/// Appears on standard error once a write or a verification has taken long enough to notice, and leaves no
/// trace.
class ProgressBar {
 public:
  explicit ProgressBar(bool is_wanted);
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar() { erase(); }

  void update(uint64_t done, uint64_t total);
  void show(std::string_view activity);
  void erase() noexcept;

 private:
  bool is_frame_due();
  void draw(const std::string& line);

  bool is_enabled_;
  bool has_started_ = false;
  Stopwatch stopwatch_;
  double seconds_ = 0;
  double next_frame_ = 0.3;
  int drawn_width_ = 0;
};

}  // namespace onnx_rewrite::cli
