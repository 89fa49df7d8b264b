"""What exporters and editors leave in a finished model."""

import random

import onnx
from onnx import helper

from tests.support.graphs import all_nodes

LOCAL_PATH = "/home/someone/project/model.py"
OWN_METADATA = {"licence": "ours"}


def add_stack_traces(model: onnx.ModelProto) -> None:
    helper.set_model_props(model, OWN_METADATA)
    for line, node in enumerate(all_nodes(model)):
        node.metadata_props.add(key="pkg.torch.onnx.stack_trace", value=f'File "{LOCAL_PATH}", line {line}, in forward')


def drop_graph_name(model: onnx.ModelProto) -> None:
    model.graph.ClearField("name")


def repeat_node_name(model: onnx.ModelProto) -> None:
    model.graph.node[0].name = model.graph.node[-1].name = "twice"


def flawed_copy(rng: random.Random, model: onnx.ModelProto) -> onnx.ModelProto:
    """With a flaw that has one right repair."""
    copy = onnx.ModelProto()
    copy.CopyFrom(model)
    rng.choice([drop_graph_name, repeat_node_name])(copy)
    return copy
