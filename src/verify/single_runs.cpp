#include "verify/single_runs.h"

#include <fmt/format.h>

#include "runtime/runtime.h"

namespace onnx_rewrite {
namespace {

struct Sample {
  const Tensor* tensor;
  int64_t index;
};

/// One tensor of the samples, whose own tensors all have one shape and hold `held` samples.
TensorPtr stack(std::span<const Sample> samples, int64_t held, const SampleLayout& layout) {
  const Tensor& first = *samples.front().tensor;
  const size_t width = bit_width(first.type) / 8;
  if (width == 0 && first.type != ElementType::kString)
    throw RuntimeFailure("its samples do not take whole bytes");
  Dims dims = first.dims;
  const int64_t length = dims.at(layout.axis) / held;
  const int64_t outer = layout.outer ? *layout.outer : length / *layout.inner;
  const int64_t blocks = *element_count(std::span(dims).first(layout.axis)) * outer;
  const int64_t run_length = blocks == 0 ? 0 : first.element_count() / blocks / held;
  dims[layout.axis] = length * std::ssize(samples);

  std::string raw_data(blocks * samples.size() * run_length * width, '\0');
  std::vector<std::string> strings;
  std::span<char> rest(raw_data);
  for (int64_t block = 0; block < blocks; ++block) {
    for (const auto& [tensor, index] : samples) {
      const int64_t start = (block * held + index) * run_length;
      if (width == 0) {
        strings.insert(strings.end(), tensor->strings.begin() + start,
                       tensor->strings.begin() + start + run_length);
      } else {
        tensor->bytes->read(start * width, rest.first(run_length * width));
        rest = rest.subspan(run_length * width);
      }
    }
  }
  return width == 0 ? make_string_tensor(dims, std::move(strings))
                    : make_tensor(first.type, dims, std::move(raw_data));
}

int64_t sample_count(const BatchChange& batch, const Feeds& feeds) {
  int64_t count = 0;
  for (const auto& [name, layout] : batch.inputs) {
    const int64_t own = feeds.at(name).tensor->dims.at(layout.axis);
    if (own == 0 || (count > 0 && own != count))
      throw RuntimeFailure(fmt::format("'{}' has {} samples, which does not fit the batch", name, own));
    count = own;
  }
  return count;
}

Feeds feeds_from(int64_t start, int64_t count, const BatchChange& batch, Feeds feeds) {
  for (const auto& [name, layout] : batch.inputs) {
    TensorPtr& tensor = feeds.at(name).tensor;
    std::vector<Sample> samples;
    samples.reserve(batch.old_size);
    for (int64_t i = 0; i < batch.old_size; ++i) samples.push_back({tensor.get(), (start + i) % count});
    tensor = stack(samples, count, layout);
  }
  return feeds;
}

}  // namespace

std::vector<RunValue> run_in_old_batches(const RunModel& run, const BatchChange& batch, const Feeds& feeds,
                                         std::span<const std::string> output_names) {
  const int64_t count = sample_count(batch, feeds);
  std::vector<std::vector<RunValue>> runs;
  for (int64_t start = 0; start < count; start += batch.old_size)
    runs.push_back(run(feeds_from(start, count, batch, feeds)));
  std::vector<RunValue> outputs = runs.front();
  for (size_t output = 0; output < output_names.size(); ++output) {
    const auto layout = batch.outputs.find(output_names[output]);
    if (layout == batch.outputs.end()) continue;
    std::vector<Sample> samples;
    samples.reserve(count);
    for (int64_t i = 0; i < count; ++i)
      samples.push_back({runs[i / batch.old_size][output].tensor.get(), i % batch.old_size});
    outputs[output].tensor = stack(samples, batch.old_size, layout->second);
  }
  return outputs;
}

}  // namespace onnx_rewrite
