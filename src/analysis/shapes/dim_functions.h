// What dimensions do beyond adding and multiplying.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>

#include "analysis/shapes/dim.h"

namespace onnx_rewrite {

/// Whether `a <= b` in every run. False says nothing.
bool is_at_most(const Dim& a, const Dim& b);

/// The divisions take a divisor that is not negative, and say nothing of a run in which it is zero.
Dim floor_div(const Dim& dividend, const Dim& divisor);
Dim ceil_div(const Dim& dividend, const Dim& divisor);
Dim trunc_div(const Dim& dividend, const Dim& divisor);

Dim min_of(const Dim& a, const Dim& b);
Dim max_of(const Dim& a, const Dim& b);
Dim product_of(std::span<const Dim> dims);

/// The size that two sizes broadcast to, given that they do.
Dim broadcast_of(const Dim& a, const Dim& b);

/// A size times a positive number, as float computes it. Past 2^24 that is not their product.
Dim float_product(const Dim& size, const Dim& factor);

/// Replaces every symbol, and simplifies the result.
Dim substitute(const Dim& dim, const std::function<Dim(const AtomPtr&)>& replace);

void for_each_symbol(const Dim& dim, const std::function<void(const AtomPtr&)>& visit);

/// In Python's syntax, such as `2*((H + 1)//2)`. Nothing if it is unknown or has a symbol without a name.
std::optional<std::string> dim_text(const Dim& dim);

/// Of the symbols that have one, each once.
std::vector<std::string> symbol_names_in(const Dim& dim);

}  // namespace onnx_rewrite
