// Runs one command line of onnx-rewrite after another in one process, to spare the fuzzer the start-up.
// A request is a line of arguments with tabs between them. The answer is the command's standard output,
// then a NUL, the exit status and a newline.
#include <iostream>
#include <sstream>
#include <string>
#include <vector>

#include "cli/program.h"

namespace {

std::vector<std::string> arguments_of(const std::string& request) {
  std::vector<std::string> arguments;
  std::istringstream words(request);
  for (std::string word; std::getline(words, word, '\t');) arguments.push_back(word);
  return arguments;
}

}  // namespace

int main() {
  for (std::string request; std::getline(std::cin, request);) {
    const auto status = onnx_rewrite::cli::run_program(arguments_of(request));
    std::cout << '\0' << static_cast<int>(status) << '\n' << std::flush;
  }
}
