#include "report/layout.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>

namespace onnx_rewrite {
namespace {

bool is_continuation(char byte) { return (static_cast<uint8_t>(byte) & 0xc0) == 0x80; }

/// Controls, surrogates, and the marks that break lines or turn the direction of text.
bool is_unprintable(uint32_t point) {
  return point < 0x20 || (point >= 0x7f && point < 0xa0) || (point >= 0x2028 && point <= 0x202e) ||
         (point >= 0x2066 && point <= 0x2069) || (point >= 0xd800 && point < 0xe000) || point > 0x10ffff;
}

/// The length of the printable character at the start of `text`. Zero if there is none.
size_t printable_length(std::string_view text) {
  constexpr std::array<uint32_t, 5> kSmallestOfLength{0, 0, 0x80, 0x800, 0x10000};
  const auto lead = static_cast<uint8_t>(text.front());
  const size_t length = std::countl_one(lead);
  if (length == 0) return is_unprintable(lead) ? 0 : 1;
  if (length == 1 || length > 4 || length > text.size()) return 0;
  uint32_t point = lead & (0x7fU >> length);
  for (const char byte : text.substr(1, length - 1)) {
    if (!is_continuation(byte)) return 0;
    point = point << 6 | (static_cast<uint8_t>(byte) & 0x3fU);
  }
  return point < kSmallestOfLength[length] || is_unprintable(point) ? 0 : length;
}

std::string escape(std::string_view text, bool keep_line_breaks) {
  std::string safe;
  while (!text.empty()) {
    const size_t length = keep_line_breaks && text.front() == '\n' ? 1 : printable_length(text);
    safe += length > 0 ? std::string(text.substr(0, length))
                       : fmt::format("\\x{:02x}", static_cast<uint8_t>(text.front()));
    text.remove_prefix(std::max<size_t>(length, 1));
  }
  return safe;
}

}  // namespace

std::string printable(std::string_view text) { return escape(text, false); }

std::string printable_lines(std::string_view text) { return escape(text, true); }

size_t width_of(std::string_view text) { return text.size() - std::ranges::count_if(text, is_continuation); }

std::string_view last_letters(std::string_view text, size_t count) {
  size_t start = text.size();
  while (start > 0 && count > 0) count -= is_continuation(text[--start]) ? 0 : 1;
  return text.substr(start);
}

std::string size_text(uint64_t bytes) {
  if (bytes < 1024) return fmt::format("{} B", bytes);
  constexpr std::array kUnits{"KiB", "MiB", "GiB", "TiB"};
  double amount = static_cast<double>(bytes) / 1024;
  size_t unit = 0;
  for (; amount >= 1024 && unit + 1 < kUnits.size(); ++unit) amount /= 1024;
  return fmt::format("{:.1f} {}", amount, kUnits[unit]);
}

std::string counted(size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string table(const std::vector<Row>& rows, std::string_view indent) {
  constexpr size_t kWidestAligned = 48;  // One long name should not push every line off the screen.
  std::vector<size_t> widths;
  for (const Row& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (size_t i = 0; i + 1 < row.size(); ++i) {
      widths[i] = std::max(widths[i], std::min(kWidestAligned, width_of(printable(row[i]))));
    }
  }
  std::string text;
  for (const Row& row : rows) {
    text += indent;
    for (size_t i = 0; i < row.size(); ++i) {
      const std::string cell = printable(row[i]);
      text += cell;
      if (i + 1 < row.size()) text.append(widths[i] - std::min(widths[i], width_of(cell)) + 2, ' ');
    }
    text += '\n';
  }
  return text;
}

std::string count_text(uint64_t count) { return fmt::to_string(fmt::group_digits(count)); }

}  // namespace onnx_rewrite
