// Questions about paths that need not exist yet.
#pragma once

#include <filesystem>
#include <optional>
#include <vector>

namespace onnx_rewrite {

/// `.` for a bare file name.
std::filesystem::path folder_of(const std::filesystem::path& file);

/// TMPDIR, or /tmp.
std::filesystem::path temporary_folder();

/// Whether anything is there, a broken link included.
bool entry_exists(const std::filesystem::path& path);

/// Whether both name one entry of one folder. A link and its target are two entries.
bool is_same_entry(const std::filesystem::path& a, const std::filesystem::path& b);

/// The path, and each one that its links lead to in turn.
std::vector<std::filesystem::path> chain_of_links(const std::filesystem::path& path);

/// Whether putting a new file at `target` changes what `source` leads to.
bool would_replace(const std::filesystem::path& target, const std::filesystem::path& source);

/// `-`, a pipe, a device or an alias of an open descriptor: something to write into, not to replace.
bool is_stream(const std::filesystem::path& path);

/// For an output such as `-`, `/dev/stderr` or `/dev/fd/3`.
std::optional<int> descriptor_named_by(const std::filesystem::path& path);

/// `-`, or another name for it.
bool is_standard_output(const std::filesystem::path& path);

}  // namespace onnx_rewrite
