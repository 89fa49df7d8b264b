#include "io/save/plan.h"

#include <algorithm>
#include <map>
#include <system_error>
#include <tuple>
#include <utility>

#include "fail.h"
#include "io/file/paths.h"
#include "io/proto/wire.h"
#include "io/save/data_names.h"
#include "io/save/data_references.h"
#include "io/save/neighbours.h"
#include "io/save/splice.h"

namespace onnx_rewrite {
namespace {

namespace fs = std::filesystem;

uint64_t page_aligned(uint64_t offset) { return (offset + kPageSize - 1) / kPageSize * kPageSize; }

/// Fills data files. Tensors that shared their bytes in the input, as tied weights do, still share them.
class ShardPacker {
 public:
  struct Place {
    size_t shard = 0;
    uint64_t offset = 0;
  };

  ShardPacker(const DataNames& names, std::optional<uint64_t> max_size)
      : names_(names), max_size_(max_size) {}

  Place add(const Tensor& tensor) {
    const auto [entry, is_new] = places_.try_emplace(identity(*tensor.bytes));
    if (is_new) {
      const size_t number = choose_shard(tensor);
      ByteChain& shard = shards_[number];
      shard.append(std::string(page_aligned(shard.size()) - shard.size(), '\0'));
      entry->second = {number, shard.size()};
      shard.append(tensor.bytes);
    }
    return entry->second;
  }

  /// By number. A shard of the input that has lost all its tensors leaves a gap.
  std::map<size_t, ByteChain>& shards() { return shards_; }

 private:
  using Identity = std::tuple<const Bytes*, uint64_t, uint64_t>;

  static Identity identity(const Bytes& bytes) {
    const auto* range = dynamic_cast<const FileRange*>(&bytes);
    return range ? Identity(&range->file(), range->offset(), range->size()) : Identity(&bytes, 0, 0);
  }

  size_t choose_shard(const Tensor& tensor) const {
    if (!max_size_) return names_.input_shard(tensor.origin.data_file);
    if (shards_.empty()) return 0;
    const auto& [last, content] = *shards_.rbegin();
    return page_aligned(content.size()) + tensor.bytes->size() <= *max_size_ ? last : last + 1;
  }

  const DataNames& names_;
  std::optional<uint64_t> max_size_;
  std::map<size_t, ByteChain> shards_;
  std::map<Identity, Place> places_;
};

std::vector<InputFilePtr> reused_files(const EncodedModel& model, const SourceFiles& source,
                                       const fs::path& output) {
  std::vector<InputFilePtr> files;
  for (const DetachedTensor& detached : model.detached) {
    const std::string& location = detached.tensor->origin.data_file;
    if (location.empty()) continue;
    const InputFilePtr& file = source.data.at(location);
    if (std::ranges::find(files, file) != files.end()) continue;
    std::error_code ignored;
    if (!fs::equivalent(folder_of(output) / location, file->path(), ignored)) {
      fail(ErrorKind::kUsage,
           "--external-data reuse needs the input's data file '{}' in the output's folder. Write the output "
           "beside the input, or leave the option out",
           location);
    }
    files.push_back(file);
  }
  return files;
}

OutputPlan plan_external(const EncodedModel& model, const SourceFiles& source, const SaveOptions& options) {
  OutputPlan plan;
  const bool reuses = options.external_data == ExternalData::kReuse;
  if (reuses) plan.reused = reused_files(model, source, options.path);

  DataNames names(source, options);
  ShardPacker packer(names, options.max_shard_size);
  std::vector<DataRange> ranges(model.detached.size());
  std::map<size_t, std::vector<DataRange*>> ranges_in_shard;
  for (size_t i = 0; i < ranges.size(); ++i) {
    const Tensor& tensor = *model.detached[i].tensor;
    if (reuses && !tensor.origin.data_file.empty()) {
      ranges[i] = {tensor.origin.data_file, dynamic_cast<const FileRange&>(*tensor.bytes).offset()};
    } else {
      const ShardPacker::Place place = packer.add(tensor);
      ranges[i].offset = place.offset;
      ranges_in_shard[place.shard].push_back(&ranges[i]);
    }
  }

  const std::vector<std::string> shard_names = names.choose(packer.shards().size(), plan.warnings);
  for (auto& [number, content] : packer.shards()) {
    const std::string& name = shard_names[plan.files.size()];
    for (DataRange* range : ranges_in_shard[number]) range->location = name;
    plan.files.push_back({fs::path(options.path).replace_filename(name), std::move(content)});
  }
  plan.files.push_back({options.path, splice_external(model, ranges)});
  return plan;
}

void require_no_data_at(const fs::path& output, const SourceFiles& source) {
  if (source.has_data_at(output))
    fail(ErrorKind::kUsage, "'{}' is a data file of the input. Name another output", output.string());
  if (is_stream(output) || !entry_exists(output) || holds_a_model(output)) return;
  if (const std::optional<std::string> user = Neighbours(output).user_of(output.filename()))
    fail(ErrorKind::kUsage, "'{}' is a data file of the model '{}'. Name another output", output.string(),
         *user);
}

}  // namespace

uint64_t OutputPlan::size_to_write() const {
  uint64_t size = 0;
  for (const PlannedFile& file : files) size += file.content.size();
  return size;
}

uint64_t OutputPlan::total_size() const {
  uint64_t size = size_to_write();
  for (const InputFilePtr& file : reused) size += file->size();
  return size;
}

OutputPlan plan_output(const EncodedModel& model, const SourceFiles& source, const SaveOptions& options) {
  require_no_data_at(options.path, source);
  const bool may_be_external = options.external_data != ExternalData::kNever && !is_stream(options.path);
  if (may_be_external && (options.demand_data_files() || !source.data.empty())) {
    return plan_external(model, source, options);
  }
  ByteChain content = splice_inline(model);
  if (content.size() <= kProtobufLimit) return {.files = {{options.path, std::move(content)}}};
  if (may_be_external) return plan_external(model, source, options);
  fail(ErrorKind::kUsage, "the output takes {} bytes, and a model without data files holds at most 2 GB. {}",
       content.size(), is_stream(options.path) ? "Name an output file" : "Leave out --external-data never");
}

}  // namespace onnx_rewrite
