#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "runtime/run_value.h"
#include "verify/inputs/interface.h"

namespace onnx_rewrite {

/// The user's values for some or all of the inputs.
struct DataSet {
  std::string label;
  Feeds feeds;
};

/// Whether a file has to have its input's type, or may have the one that a pass has narrowed to that.
enum class DataTypes { kAsDeclared, kWiderToo };

/// Each path is a `.npy`, `.npz` or `.pb` file, a folder of those, or a folder of `test_data_set_*` folders.
/// A folder is one set, and so is an `.npz` file, and so are all the other files together.
std::vector<DataSet> read_test_data(std::span<const std::filesystem::path> paths, const Interface& interface,
                                    DataTypes types = DataTypes::kAsDeclared);

}  // namespace onnx_rewrite
