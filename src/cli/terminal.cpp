#include "cli/terminal.h"

#include <unistd.h>

#include <cstdlib>

#include "io/file/descriptor.h"

namespace onnx_rewrite::cli {
namespace {

std::string_view environment(const char* name) {
  const char* value = std::getenv(name);
  return value ? value : "";
}

}  // namespace

bool is_terminal(std::FILE* stream) { return ::isatty(::fileno(stream)) != 0; }

bool wants_colour(std::FILE* stream) {
  return is_terminal(stream) && environment("NO_COLOR").empty() && environment("TERM") != "dumb";
}

void print(std::FILE* stream, std::string_view text) {
  write_fully(::fileno(stream), text, stream == stdout ? "standard output" : "standard error");
}

}  // namespace onnx_rewrite::cli
