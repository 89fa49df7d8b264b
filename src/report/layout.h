// Text for people: safe to print, and easy to read.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace onnx_rewrite {

/// Spells out control characters and malformed UTF-8, so that a name from a model cannot steer a terminal.
std::string printable(std::string_view text);

/// The same, but keeps the line breaks.
std::string printable_lines(std::string_view text);

/// These two count the code points of printable text.
size_t width_of(std::string_view text);
std::string_view last_letters(std::string_view text, size_t count);

/// Such as `1.5 MiB`.
std::string size_text(uint64_t bytes);

/// Such as `1 node` or `3 nodes`.
std::string counted(size_t count, std::string_view noun);

using Row = std::vector<std::string>;

/// Lines of aligned, printable columns.
std::string table(const std::vector<Row>& rows, std::string_view indent = {});

/// Such as `1,234,567`.
std::string count_text(uint64_t count);

}  // namespace onnx_rewrite
