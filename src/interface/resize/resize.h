// Changes fixed sizes of inputs.
//
// A *batch* is an axis along which nothing mixes. A *lane* is an axis that one node carries from its inputs
// to its outputs, a *placement* says where a value holds the samples, and a *passage* is one way through a
// node. With one passage for each node, the baked sizes can follow. Any other axis is an *extent*, and
// changes only if no node has to.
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
