#include "analysis/constants/equal_tensors.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <map>
#include <string>
#include <tuple>
#include <utility>

namespace onnx_rewrite {
namespace {

/// The pieces grow, since most tensors that differ do so at once.
std::string piece_at(const Bytes& bytes, uint64_t offset) {
  constexpr uint64_t kFirstPiece = 256;
  constexpr uint64_t kLargestPiece = uint64_t{256} << 10;
  std::string piece(std::min(std::clamp(offset, kFirstPiece, kLargestPiece), bytes.size() - offset), '\0');
  bytes.read(offset, piece);
  return piece;
}

struct MatchSoFar {
  std::vector<size_t> members;
  uint64_t length = 0;
};

std::vector<MatchSoFar> group_without_reading(std::span<const TensorPtr> tensors) {
  std::map<std::tuple<ElementType, Dims, uint64_t, std::vector<std::string>>, std::vector<size_t>> by_form;
  for (size_t i = 0; i < tensors.size(); ++i) {
    const Tensor& tensor = *tensors[i];
    if (tensor.bytes || tensor.type == ElementType::kString)
      by_form[{tensor.type, tensor.dims, tensor.byte_size(), tensor.strings}].push_back(i);
  }
  std::vector<MatchSoFar> matches;
  matches.reserve(by_form.size());
  for (auto& [form, members] : by_form) matches.push_back({std::move(members)});
  return matches;
}

}  // namespace

std::vector<std::vector<size_t>> group_equal_tensors(std::span<const TensorPtr> tensors) {
  std::vector<std::vector<size_t>> groups;
  for (std::vector<MatchSoFar> pending = group_without_reading(tensors); !pending.empty();) {
    MatchSoFar match = std::move(pending.back());
    pending.pop_back();
    if (match.members.size() < 2) continue;
    const BytesPtr& bytes = tensors[match.members.front()]->bytes;
    if (!bytes || match.length == bytes->size()) {
      groups.push_back(std::move(match.members));
      continue;
    }
    absl::flat_hash_map<std::string, std::vector<size_t>> by_piece;
    for (const size_t member : match.members)
      by_piece[piece_at(*tensors[member]->bytes, match.length)].push_back(member);
    for (auto& [piece, members] : by_piece) {
      if (members.size() > 1) pending.push_back({std::move(members), match.length + piece.size()});
    }
  }
  std::ranges::sort(groups);
  return groups;
}

bool is_uniform(const Tensor& tensor) {
  const size_t width = bit_width(tensor.type) / 8;
  if (width == 0 || !tensor.bytes || tensor.bytes->size() == 0) return false;
  std::string first;
  for (uint64_t offset = 0; offset < tensor.bytes->size();) {
    const std::string piece = piece_at(*tensor.bytes, offset);
    if (offset == 0) first = piece.substr(0, width);
    for (size_t i = 0; i < piece.size(); i += width) {
      if (piece.compare(i, width, first) != 0) return false;
    }
    offset += piece.size();
  }
  return true;
}

}  // namespace onnx_rewrite
