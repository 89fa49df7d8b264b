"""Graphs whose inner tensors are larger than LIMIT bytes, and whose inputs, weights and outputs are not."""

LIMIT = 4096
UP = 'up = Resize <mode = "linear"> (x, , twice)'
TWICE = "<float[4] twice = {1, 1, 2, 2}>"
LARGE_TENSORS = {
    "conv-over-a-resize": f"""g (float[1, 16, 8, 8] x, float[2, 16, 3, 3] w_k, float[2] w_b)
        => (float[1, 2, 16, 16] y) {TWICE}
        {{ {UP}  r = Relu (up)  y = Conv <kernel_shape = [3, 3], pads = [1, 1, 1, 1]> (r, w_k, w_b) }}""",
    "conv-over-a-concat": f"""g (float[1, 7, 8, 8] x, float[1, 3, 16, 16] z, float[1, 10, 1, 1] w_k)
        => (float[1, 1, 16, 16] y) {TWICE}
        {{ {UP}  c = Concat <axis = 1> (up, z)  y = Conv <kernel_shape = [1, 1]> (c, w_k) }}""",
    "attention": """g (float[2, 50, 4] q, float[2, 4, 50] k, float[2, 50, 4] v) => (float[2, 50, 4] y)
        { s = MatMul (q, k)  p = Softmax (s)  y = MatMul (p, v) }""",
    "distances": """g (float[41, 1, 3] a, float[1, 20, 3] b) => (float[41, 20] y)
        { d = Sub (a, b)  y = ReduceL2 <axes = [2], keepdims = 0> (d) }""",
}
