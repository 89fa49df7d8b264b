#pragma once

#include <string>

#include "cli/command.h"
#include "cli/parser.h"
#include "fail.h"
#include "io/loader.h"

namespace onnx_rewrite::cli {

/// A command that reads one model and writes none.
class ModelCommand : public Command {
 public:
  std::vector<std::filesystem::path> protected_paths() const override { return {path_}; }

 protected:
  void declare_model(Parser& parser) {
    parser.argument("MODEL", path_, "A model: .onnx, .onnxtxt, or - for standard input");
  }

  const std::string& path() const { return path_; }

  LoadedModel load() const {
    if (path_.empty()) fail(ErrorKind::kUsage, "name a model. See --help");
    return load_model(open_model(path_));
  }

 private:
  std::string path_;
};

}  // namespace onnx_rewrite::cli
