// Reads the values of options. Each function throws a usage error that shows the right form.
#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "analysis/ranges/assumed_range.h"
#include "ir/element_type.h"

namespace onnx_rewrite {

/// The items between commas, without the spaces around them.
std::vector<std::string_view> parse_list(std::string_view text);

int64_t parse_integer(std::string_view text, int64_t least);

/// The index of `text`, in any case, among choices such as `auto|always|never`.
size_t parse_choice(std::string_view text, std::string_view choices);

/// Such as `int8,uint8`. `float8` stands for its four kinds, and `all` for every quantized type.
std::set<ElementType> parse_storage_types(std::string_view text);

/// A finite number that is not negative.
double parse_tolerance(std::string_view text);

struct NamedShape {
  std::string name;           ///< Empty if none was given.
  std::vector<int64_t> dims;  ///< -1 for a dimension that stays as it is.
};

/// `1,3,-1,?`, `1x3x8x8`, `[1,3]` or `(1, 3)`, perhaps after `NAME:` or `NAME=`, and several named ones with
/// commas between them. `NAME:` is a scalar. A name may hold colons, and may be in single quotes.
std::vector<NamedShape> parse_named_shapes(std::string_view text);

/// `N=1,H=2` or `N:1`. A name may hold commas.
std::vector<std::pair<std::string, int64_t>> parse_named_sizes(std::string_view text);

/// `NAME:0,50000`. The name may hold colons.
AssumedRange parse_assumed_range(std::string_view text);

/// `4096`, `500MB` or `1.5GiB`. kB, MB and GB are powers of 1000. KiB, MiB, GiB, and K, M, G, are powers of
/// 1024.
uint64_t parse_size(std::string_view text);

}  // namespace onnx_rewrite
