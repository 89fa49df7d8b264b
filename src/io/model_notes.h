// The parts of a model that the IR keeps as bytes, and that an edit of the interface has to change.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "ir/model.h"

namespace onnx_rewrite {

/// An empty value removes the entry. Returns whether anything changed.
bool set_metadata(Model& model, const std::string& key, const std::string& value);

/// They are graphs too, but the IR keeps them only as bytes.
bool has_training_steps(const Model& model);

/// Moves a model of IR version 3 to version 4.
void allow_unlisted_initializers(Model& model);

/// A quantization annotation of the main graph.
struct Annotation {
  std::vector<std::string> names;  ///< Its tensor, and then its parameters.
  std::string encoded;
};

/// Removes them, so that they no longer hold on to their values. If there are any, the model is made anew.
std::vector<Annotation> take_annotations(std::unique_ptr<Model>& model);
/// The reverse, with the names as they are now.
void put_annotations(std::unique_ptr<Model>& model, std::span<const Annotation> annotations);

}  // namespace onnx_rewrite
