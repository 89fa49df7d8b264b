// What a rule answers when it is shown a node.
#pragma once

#include <fmt/format.h>

#include <string>
#include <string_view>
#include <utility>
#include <variant>

#include "rewrite/patch.h"

namespace onnx_rewrite {

struct NotACandidate {};
inline constexpr NotACandidate kNotACandidate;

/// Why a candidate is left alone.
struct Refusal : Reason {};

/// The code of a refusal for the target's sake.
inline constexpr std::string_view kTargetCode = "target";

/// That of a refusal which another opset may lift.
inline constexpr std::string_view kOpsetCode = "old-opset";

template <typename... Args>
Refusal decline(std::string_view code, fmt::format_string<Args...> detail, Args&&... args) {
  return {{std::string(code), fmt::format(detail, std::forward<Args>(args)...)}};
}

using Outcome = std::variant<NotACandidate, Refusal, Patch>;

/// What a step of a rule found out, or why the rule cannot go on.
template <typename T>
class OrRefusal {
 public:
  OrRefusal(T value) : result_(std::move(value)) {}
  OrRefusal(Refusal refusal) : result_(std::move(refusal)) {}

  explicit operator bool() const { return std::holds_alternative<T>(result_); }
  const T& operator*() const { return std::get<T>(result_); }
  const T* operator->() const { return &**this; }
  const Refusal& refusal() const { return std::get<Refusal>(result_); }

 private:
  std::variant<T, Refusal> result_;
};

}  // namespace onnx_rewrite
