def shape_of(entry):
    return [
        dim.dim_param or (dim.dim_value if dim.HasField("dim_value") else "?")
        for dim in entry.type.tensor_type.shape.dim
    ]


def signature(model):
    """Such as `x[N,4] -> y[N,2]`."""
    sides = [
        " ".join(f"{entry.name}[{','.join(map(str, shape_of(entry)))}]" for entry in entries)
        for entries in (model.graph.input, model.graph.output)
    ]
    return " -> ".join(sides)


def operators(model):
    return [node.op_type for node in model.graph.node]
