// Ways to fill in the dynamic dimensions, from the most likely to be accepted to the least.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "verify/inputs/interface.h"

namespace onnx_rewrite {

using InputShapes = std::map<std::string, Dims>;

struct Sizing {
  int64_t batch = 1;
  int64_t extent = 0;  ///< Of the dynamic dimensions that are no batch.
  InputShapes shapes;  ///< Of every input that has no default.
};

double total_elements(const InputShapes& shapes);

/// By the number of elements.
bool is_smaller(const Sizing& a, const Sizing& b);

/// `given` shapes are kept, except for each -1, and bind their symbols in the other inputs.
std::vector<Sizing> first_sizings(const Interface& interface, const InputShapes& given);

/// Those that differ from `first`, as much as possible to begin with.
std::vector<Sizing> second_sizings(const Interface& interface, const InputShapes& given, const Sizing& first);

/// Sequences that outgrow the usual windows and caps, the longest first.
std::vector<Sizing> long_sizings(const Interface& interface, const InputShapes& given, const Sizing& first);

}  // namespace onnx_rewrite
