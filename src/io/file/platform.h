// Every call that only Linux has. Each may decline, and its caller then takes a portable route.
// ONNX_REWRITE_PORTABLE_IO=1 in the environment makes those on files decline.
#pragma once

#include <sys/stat.h>

#include <cstdint>
#include <filesystem>
#include <utility>

#include "io/file/descriptor.h"

namespace onnx_rewrite::platform {

/// Appends a range of `from` to `to` without passing it through this process.
/// Returns how much was copied, which is less than `size` if the kernel gave up.
uint64_t copy_in_kernel(int from, uint64_t offset, uint64_t size, int to);

/// Sets room aside for a new file, which makes writing it quicker.
void reserve_space(int descriptor, uint64_t size);

/// A file in `folder` that has no name, and so vanishes with the process. Invalid if there is none.
Descriptor open_nameless(const std::filesystem::path& folder);

/// Gives a nameless file its first name. On failure, returns false and sets errno.
bool link_nameless(int descriptor, const std::filesystem::path& path);

/// Seconds and nanoseconds.
std::pair<int64_t, int64_t> modified_at(const struct stat& status);

/// Gives the heap huge pages and makes it keep what is freed, since page faults are a fifth of the time on
/// a large graph. For programs, not libraries. Does nothing under a memory limit.
void tune_allocator();

}  // namespace onnx_rewrite::platform
