// Turns the TOML of a --config file into the texts that the command line would give.
#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace onnx_rewrite {

inline constexpr std::string_view kAdviceOnRepeatedKey =
    R"(Give a key once, and several values as a list, as in dim = ["N=1", "H=2"])";

struct ConfigEntry {
  std::string key;
  size_t line = 0;
  /// One for each use of the option. A list of numbers is one, `1,3`, and so is a table's entry, `NAME:1,3`.
  std::vector<std::string> texts;
  std::vector<std::string> equations;  ///< The same, with `NAME=1,3` for a table's entry.
  bool is_boolean = false;
  bool is_table = false;
};

/// In the order of their lines. Throws a usage error.
std::vector<ConfigEntry> read_config_file(const std::filesystem::path& path);

}  // namespace onnx_rewrite
