// Changes fixed sizes of inputs, where it can be proved what the graph has to do at the new ones.
#pragma once

#include <vector>

#include "interface/interface_map.h"
#include "interface/resize/size_change.h"
#include "ir/model.h"
#include "rewrite/report.h"

namespace onnx_rewrite {

/// Each change has one axis. Those that change alike are taken for one batch.
void resize_inputs(Model& model, const std::vector<SizeChange>& changes, InterfaceMap& map,
                   PassReport& report);

}  // namespace onnx_rewrite
