#include "target/advice.h"

#include <absl/strings/ascii.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>
#include <utility>
#include <vector>

namespace onnx_rewrite {

size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), size_t{0});
  for (const char letter : a) {
    size_t diagonal = row[0]++;
    for (size_t i = 1; i < row.size(); ++i) {
      const size_t change = absl::ascii_tolower(letter) == absl::ascii_tolower(b[i - 1]) ? 0 : 1;
      diagonal = std::exchange(row[i], std::min({row[i] + 1, row[i - 1] + 1, diagonal + change}));
    }
  }
  return row.back();
}

std::string advice_on(std::string_view name, std::span<const std::string_view> known) {
  constexpr size_t kMostListed = 30;
  if (known.empty()) return "There are none";
  const auto distance = [&](std::string_view other) { return edit_distance(name, other); };
  const std::string_view nearest = std::ranges::min(known, {}, distance);
  if (distance(nearest) <= std::max<size_t>(2, name.size() / 3))
    return fmt::format("Did you mean '{}'?", nearest);
  return known.size() > kMostListed ? "Check its spelling"
                                    : fmt::format("There are: {}", fmt::join(known, ", "));
}

}  // namespace onnx_rewrite
