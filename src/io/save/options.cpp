#include "io/save/options.h"

#include "fail.h"
#include "io/file/output_file.h"
#include "io/file/paths.h"
#include "io/loader.h"

namespace onnx_rewrite {
namespace {

bool is_plain_file_name(std::string_view name) {
  // ONNX's tools reject a location with ".." anywhere in it, and do not open one that starts with '#'.
  return !name.empty() && name != "." && !name.starts_with('#') &&
         name.find("..") == std::string_view::npos && name.find_first_of("/\\") == std::string_view::npos;
}

}  // namespace

void validate(const SaveOptions& options) {
  if (is_text_model(options.path)) {
    fail(ErrorKind::kUsage,
         "'{}' would be text, which loses data. Write a .onnx file, and view it with 'inspect --text'",
         options.path.string());
  }
  if (options.external_data == ExternalData::kNever && options.demand_data_files()) {
    fail(ErrorKind::kUsage,
         "--data-name and --max-shard-size are about data files, and --external-data never forbids those. "
         "Leave one out");
  }
  if (is_stream(options.path) &&
      (options.demand_data_files() || options.external_data == ExternalData::kReuse)) {
    fail(ErrorKind::kUsage, "a pipe or a device cannot have data files beside it. Name an output file");
  }
  if (options.data_name && !is_plain_file_name(*options.data_name)) {
    fail(ErrorKind::kUsage, "--data-name takes a plain file name such as weights.bin, not '{}'",
         *options.data_name);
  }
  if (options.max_shard_size == 0U) fail(ErrorKind::kUsage, "--max-shard-size has to be at least 1");
  if (!options.path.empty()) require_place_for_file(options.path);
}

}  // namespace onnx_rewrite
