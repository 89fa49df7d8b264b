// What `inspect` shows of a model.
#pragma once

#include <string>
#include <vector>

#include "io/loader.h"
#include "job/rewrite_job.h"
#include "report/json_fwd.h"

namespace onnx_rewrite {

struct Port {
  std::string name;
  std::string type;
  bool has_default = false;
};

struct WideNode {
  Remark node;
  size_t width = 0;
};

struct Inspection {
  ModelHeader header;
  ModelFigures figures;
  size_t functions = 0;
  std::vector<std::string> data_files;
  std::vector<Port> inputs;
  std::vector<Port> outputs;
  std::vector<WideNode> most_inputs;
  std::vector<WideNode> most_outputs;
};

Inspection inspect(const LoadedModel& loaded);

std::string summary(const Inspection& found, bool has_bold_headings);
Json to_json(const Inspection& found);

}  // namespace onnx_rewrite
