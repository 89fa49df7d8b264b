#include "io/load/diagnose.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <array>
#include <string>

#include "fail.h"

namespace onnx_rewrite {
namespace {

using namespace std::string_view_literals;

struct Signature {
  size_t offset;
  std::string_view magic;
  std::string_view diagnosis;
};

constexpr std::string_view kPickle =
    "is a Python pickle, such as a PyTorch checkpoint. Export the model with torch.onnx.export";

constexpr auto kSignatures = std::to_array<Signature>({
    {0, "PK\x03\x04",
     "is a zip archive or a PyTorch checkpoint. Unpack the archive, or export the model with "
     "torch.onnx.export"},
    {0, "\x80\x02", kPickle},
    {0, "\x80\x03", kPickle},
    {0, "\x80\x04", kPickle},
    {0, "\x80\x05", kPickle},
    {0, "\x1f\x8b", "is compressed with gzip. Unpack it first"},
    {0, "\x28\xb5\x2f\xfd", "is compressed with zstd. Unpack it first"},
    {257, "ustar", "is a tar archive. Unpack it first"},
    {0, "GGUF", "is a GGUF file. Export the original model to ONNX"},
    {0, "\x89HDF", "is an HDF5 file, such as a Keras model. Convert it to ONNX first"},
    {4, "TFL3", "is a TensorFlow Lite model. Convert it to ONNX first"},
    {4, "ORTM", "is in ONNX Runtime's own format. Pass the .onnx file that it was made from"},
    {5, "\0\0\0{"sv, "is a safetensors file, which holds weights but no graph. Export the model to ONNX"},
});

std::string head_of(const InputFile& file) {
  std::string head(std::min<uint64_t>(file.size(), 512), '\0');
  file.read(0, head);
  return head;
}

[[noreturn]] void fail_with(const InputFile& file, std::string_view diagnosis) {
  const std::string name = file.path() == "-" ? "standard input" : "'" + file.path().string() + "'";
  fail(ErrorKind::kUnreadableInput, "{} {}", name, diagnosis);
}

bool is_text(std::string_view head) {
  return std::ranges::all_of(head, [](unsigned char c) { return c >= ' ' || absl::ascii_isspace(c); });
}

}  // namespace

void fail_if_placeholder(const InputFile& file) {
  if (file.size() == 0) fail_with(file, "is empty. Export or download it again");
  const std::string head = absl::AsciiStrToLower(head_of(file));
  if (head.starts_with("version https://git-lfs")) {
    fail_with(file, "is a Git LFS pointer, not the file itself. Run `git lfs pull`");
  }
  const auto has = [&](std::string_view tag) { return head.find(tag) != std::string::npos; };
  if (is_text(head) && (has("<!doctype") || has("<html") || has("<?xml"))) {
    fail_with(file,
              "is an HTML page or a server's error message. Download the raw file, not the page about it");
  }
}

void fail_unparsed(const InputFile& file, const WireError* error) {
  fail_if_placeholder(file);
  const std::string head = head_of(file);
  for (const auto& [offset, magic, diagnosis] : kSignatures) {
    if (head.size() > offset && head.compare(offset, magic.size(), magic) == 0) fail_with(file, diagnosis);
  }
  const bool starts_like_a_model = head[0] == '\x08';  // The tag of ir_version.
  if (!starts_like_a_model && is_text(head)) {
    fail_with(file, "is text, not a binary ONNX model. If it is ONNX's text syntax, name it *.onnxtxt");
  }
  if (!starts_like_a_model) fail_with(file, "is not an ONNX model. Pass the .onnx file, not its data file");
  if (!error) fail_with(file, "holds no graph: it is truncated, or not a model. Export or download it again");
  if (error->missing() > 0) {
    fail_with(file,
              fmt::format("is truncated: it has {} bytes, and at least {} more should follow. Export or "
                          "download it again",
                          file.size(), error->missing()));
  }
  fail_with(file, fmt::format("is damaged after byte {}. Export or download it again", error->offset()));
}

}  // namespace onnx_rewrite
