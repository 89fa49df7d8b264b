#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>

namespace onnx_rewrite {

struct Function;

inline constexpr std::string_view kMicrosoftDomain = "com.microsoft";

/// `""` and `ai.onnx` are one domain. The IR always uses the first spelling.
inline std::string_view canonical_domain(std::string_view domain) {
  return domain == "ai.onnx" ? std::string_view() : domain;
}

/// Versions by canonical domain.
using Opsets = std::map<std::string, int64_t, std::less<>>;

/// What a node calls. A model holds one object for each identity.
struct Operator {
  std::string domain;
  std::string name;
  std::string overload;
  const Function* function = nullptr;  ///< The model's own definition, which hides any built-in one.

  /// Whether this is the operator that the owner of the domain defines.
  bool is_built_in(std::string_view in_domain) const {
    return !function && overload.empty() && domain == in_domain;
  }
  bool is_standard() const { return is_built_in(""); }

  /// Neither standard nor defined by the model.
  bool is_foreign() const { return !function && !is_standard(); }

  /// `Relu`, or `com.microsoft.Gelu`.
  std::string qualified_name() const { return domain.empty() ? name : domain + "." + name; }
};

}  // namespace onnx_rewrite
