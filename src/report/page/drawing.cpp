#include "report/page/drawing.h"

#include <absl/strings/str_replace.h>
#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "report/layout.h"

namespace onnx_rewrite {
namespace {

constexpr int kLetterWidth = 7;  // Of a monospace font at 11.5 pixels.
constexpr int kBoxHeight = 22;
constexpr int kRowPitch = 48;
constexpr int kGap = 8;
constexpr size_t kLongestName = 14;
constexpr size_t kLongestOperator = 24;

struct Placed {
  std::string label;
  int row = 0;
  int width = 0;
  int left = 0;

  int top() const { return 1 + (row * kRowPitch); }
  int centre() const { return left + (width / 2); }
};

/// The end of a name says the most. Its tooltip has the rest.
std::string short_label(const Box& box) {
  const std::string label = printable(box.label);
  const size_t longest = box.kind == Box::kOperator ? kLongestOperator : kLongestName;
  return width_of(label) <= longest ? label : "…" + std::string(last_letters(label, longest - 1));
}

/// Each box goes below what it reads, and one that reads nothing just above its first reader.
std::vector<Placed> assign_rows(const Sketch& sketch) {
  std::vector<Placed> boxes;
  for (const Box& box : sketch) {
    Placed placed{short_label(box)};
    placed.width = (static_cast<int>(width_of(placed.label)) * kLetterWidth) + (2 * kGap);
    for (const size_t read : box.reads) placed.row = std::max(placed.row, boxes[read].row + 1);
    boxes.push_back(std::move(placed));
  }
  std::vector<bool> is_lowered(sketch.size());
  for (size_t i = 0; i < sketch.size(); ++i) {
    for (const size_t read : sketch[i].reads) {
      if (!sketch[read].reads.empty()) continue;
      const int above = boxes[i].row - 1;
      boxes[read].row = is_lowered[read] ? std::min(boxes[read].row, above) : above;
      is_lowered[read] = true;
    }
  }
  return boxes;
}

/// Centres each row, and returns the width of the widest.
int assign_columns(std::vector<Placed>& boxes) {
  std::vector<int> row_widths(boxes.size());
  for (Placed& box : boxes) {
    box.left = row_widths[box.row];
    row_widths[box.row] += box.width + kGap;
  }
  const int widest = std::ranges::max(row_widths);
  for (Placed& box : boxes) box.left += (widest - row_widths[box.row] + kGap) / 2;
  return widest;
}

std::string edge_svg(const Placed& from, const Placed& to) {
  const int start = from.top() + kBoxHeight;
  const int middle = (start + to.top()) / 2;
  return fmt::format(R"(<path d="M{0} {1}C{0} {2} {3} {2} {3} {4}"/>)", from.centre(), start, middle,
                     to.centre(), to.top());
}

std::string box_svg(const Box& box, const Placed& placed) {
  constexpr int kBaseline = 15;
  return fmt::format(R"(<g class="{}"><title>{}</title><rect x="{}" y="{}" width="{}" height="{}" rx="{}"/>)"
                     R"(<text x="{}" y="{}">{}</text></g>)",
                     box.kind, markup_text(box.label), placed.left, placed.top(), placed.width, kBoxHeight,
                     box.kind == Box::kValue ? kBoxHeight / 2 : 3, placed.centre(), placed.top() + kBaseline,
                     markup_text(placed.label));
}

}  // namespace

std::string markup_text(std::string_view text) {
  return absl::StrReplaceAll(
      printable(text), {{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}, {"\"", "&quot;"}, {"'", "&#39;"}});
}

std::string to_svg(const Sketch& sketch) {
  if (sketch.empty()) return "<p>nothing</p>";
  std::vector<Placed> boxes = assign_rows(sketch);
  const int width = assign_columns(boxes);
  const int height = std::ranges::max(boxes, {}, &Placed::row).top() + kBoxHeight + 1;
  std::string svg = fmt::format(R"(<svg role="img" width="{0}" viewBox="0 0 {0} {1}">)", width, height);
  for (size_t i = 0; i < sketch.size(); ++i) {
    for (const size_t read : sketch[i].reads) svg += edge_svg(boxes[read], boxes[i]);
  }
  for (size_t i = 0; i < sketch.size(); ++i) svg += box_svg(sketch[i], boxes[i]);
  return svg + "</svg>";
}

}  // namespace onnx_rewrite
