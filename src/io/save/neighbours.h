#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <utility>

namespace onnx_rewrite {

/// Who uses the files in the output's folder. A model that points into a replaced data file still loads,
/// with wrong weights. The folder is read once, and only when a question is asked.
class Neighbours {
 public:
  explicit Neighbours(std::filesystem::path output) : output_(std::move(output)) {}

  /// A model that keeps data in the folder's entry of that name, and outlasts the output's replacement.
  std::optional<std::string> user_of(const std::string& name);

  /// Whether the model that the output replaces keeps data there.
  bool is_used_by_old_output(const std::string& name);

 private:
  using Users = std::map<std::string, std::string>;  // By the name of what they use.

  void add_uses_of(const std::filesystem::path& model, Users& users) const;

  std::filesystem::path output_;
  std::optional<Users> others_;
  std::optional<Users> own_;
};

}  // namespace onnx_rewrite
