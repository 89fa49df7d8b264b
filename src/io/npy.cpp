#include "io/npy.h"

#include <absl/cleanup/cleanup.h>
#include <absl/strings/strip.h>
#define MINIZ_NO_ZLIB_COMPATIBLE_NAMES
#include <miniz/miniz.h>

#include <algorithm>
#include <charconv>
#include <cstring>
#include <map>

#include "fail.h"
#include "io/file/input_file.h"

namespace onnx_rewrite {
namespace {

[[noreturn]] void fail_npy(const std::filesystem::path& path, std::string_view cause) {
  fail(ErrorKind::kUnreadableInput,
       "cannot read '{}': {}. Write numbers with numpy.save, and strings as a .pb file", path.string(),
       cause);
}

/// The header is a Python dict. This is the text after `key`, between the two marks.
std::optional<std::string_view> field(std::string_view header, std::string_view key, char open, char close) {
  const size_t name = header.find(key);
  const size_t start = header.find(open, header.find(':', name));
  if (start == std::string_view::npos) return std::nullopt;
  return header.substr(start + 1, header.find(close, start + 1) - start - 1);
}

ElementType parse_type(std::string_view code) {
  using enum ElementType;
  const std::map<std::string_view, ElementType> types{{"|b1", kBool},    {"|i1", kInt8},   {"<i2", kInt16},
                                                      {"<i4", kInt32},   {"<i8", kInt64},  {"|u1", kUint8},
                                                      {"<u2", kUint16},  {"<u4", kUint32}, {"<u8", kUint64},
                                                      {"<f2", kFloat16}, {"<f4", kFloat},  {"<f8", kDouble}};
  const auto found = types.find(code);
  return found == types.end() ? kUndefined : found->second;
}

Dims parse_dims(std::string_view text) {
  Dims dims;
  while (!text.empty()) {
    int64_t dim = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), dim);
    if (error == std::errc()) dims.push_back(dim);
    text.remove_prefix(std::max<size_t>(1, end - text.data()));
  }
  return dims;
}

/// numpy.save keeps a transposed array in column order.
std::string to_row_order(std::string_view columns, const Dims& dims, size_t width) {
  std::string rows(columns.size(), '\0');
  for (size_t from = 0; from < columns.size() / width; ++from) {
    size_t rest = from;
    size_t to = 0;
    for (const int64_t dim : dims) {
      to = to * dim + rest % dim;
      rest /= dim;
    }
    std::memcpy(&rows[to * width], &columns[from * width], width);
  }
  return rows;
}

TensorPtr parse_npy(std::string_view content, const std::filesystem::path& path) {
  constexpr std::string_view kMagic = "\x93NUMPY";
  constexpr size_t kLengthAt = 8;
  if (!content.starts_with(kMagic) || content.size() < kLengthAt + 4) fail_npy(path, "it is no .npy file");
  const size_t length_size = content[kMagic.size()] == 1 ? 2 : 4;
  size_t length = 0;
  std::memcpy(&length, &content[kLengthAt], length_size);
  const std::string_view rest = content.substr(kLengthAt + length_size);
  const std::string_view header = rest.substr(0, length);
  const std::string_view data = rest.substr(header.size());

  const auto code = field(header, "'descr'", '\'', '\'');
  const auto shape = field(header, "'shape'", '(', ')');
  if (!code || !shape) fail_npy(path, "its header is damaged");
  const ElementType type = parse_type(*code);
  if (type == ElementType::kUndefined) fail_npy(path, fmt::format("its type is '{}'", *code));
  const Dims dims = parse_dims(*shape);
  if (raw_size(type, dims) != data.size()) fail_npy(path, "its length does not fit its shape");
  const bool is_by_column = header.find("True") != std::string_view::npos;
  return make_tensor(type, dims,
                     is_by_column ? to_row_order(data, dims, bit_width(type) / 8) : std::string(data));
}

}  // namespace

TensorPtr read_npy(const std::filesystem::path& path) {
  return parse_npy(InputFile::open(path)->read_all(), path);
}

std::vector<std::pair<std::string, TensorPtr>> read_npz(const std::filesystem::path& path) {
  const std::string content = InputFile::open(path)->read_all();
  mz_zip_archive zip{};
  const auto require = [&](bool holds) {
    if (holds) return;
    fail(ErrorKind::kUnreadableInput, "cannot read '{}': {}. Write named arrays with numpy.savez",
         path.string(), mz_zip_get_error_string(mz_zip_get_last_error(&zip)));
  };
  require(mz_zip_reader_init_mem(&zip, content.data(), content.size(), 0) != 0);
  const absl::Cleanup closer = [&] { mz_zip_reader_end(&zip); };
  std::vector<std::pair<std::string, TensorPtr>> arrays;
  for (mz_uint i = 0; i < mz_zip_reader_get_num_files(&zip); ++i) {
    mz_zip_archive_file_stat entry{};
    require(mz_zip_reader_file_stat(&zip, i, &entry) != 0);
    size_t size = 0;
    const std::unique_ptr<void, void (*)(void*)> data(mz_zip_reader_extract_to_heap(&zip, i, &size, 0),
                                                      mz_free);
    require(data != nullptr);
    const std::string_view name = std::data(entry.m_filename);
    arrays.emplace_back(absl::StripSuffix(name, ".npy"),
                        parse_npy({static_cast<const char*>(data.get()), size}, path / name));
  }
  return arrays;
}

}  // namespace onnx_rewrite
