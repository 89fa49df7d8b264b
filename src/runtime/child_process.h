// Work that may crash or never end, kept away from this process.
#pragma once

#include <sys/types.h>

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "io/file/descriptor.h"

namespace onnx_rewrite {

/// One end of a connection that carries whole messages.
class Channel {
 public:
  explicit Channel(Descriptor socket = Descriptor()) : socket_(std::move(socket)) {}

  /// If the other end is gone, the next `receive` tells.
  void send(std::string_view message) const;

  /// Nothing if the other end is gone.
  std::optional<std::string> receive() const;

  /// The other end sees it even if a later fork holds a copy of this one.
  void hang_up() const noexcept;

  /// Whether `receive` has something to tell within that time.
  bool is_ready_within(int milliseconds) const;

 private:
  Descriptor socket_;
};

/// A fork of this process. It prints nothing, and ends with its work, with this object or with this process.
class ChildProcess {
 public:
  struct Reply {
    enum class Kind : char { kMessage, kCrashed, kKilled, kTimedOut };

    Kind kind = Kind::kMessage;
    std::string message;
    int signal = 0;  ///< Of a crash, if it is known.
  };

  /// No other thread may hold a lock that the work needs. Throws an environment error.
  explicit ChildProcess(const std::function<void(const Channel&)>& work);
  ChildProcess(const ChildProcess&) = delete;
  ChildProcess& operator=(const ChildProcess&) = delete;
  ~ChildProcess() { end(); }

  void send(std::string_view message) const { channel_.send(message); }

  /// Calls `while_waiting` ten times a second. Without a message, the child has ended.
  Reply await_reply(double seconds, const std::function<void()>& while_waiting = {});

 private:
  /// Returns the signal that ended it, or 0.
  int end() noexcept;

  Channel channel_;
  pid_t id_ = -1;
};

}  // namespace onnx_rewrite
