"""Inputs are found without help where that can be done, and taken from the user where not."""

import numpy as np
import pytest
from onnx import numpy_helper

NEEDS_77 = "g (float[N] x) => (float[7,11] y) <int64[2] s = {7,11}> {y = Reshape(x, s)}"
ONLY_ABOVE_5 = "g (float[2,3] x) => (float[2,3] y) <float k = {@}> {y = Min(x, k)}"


def shapes(result, name="x"):
    return [run["shapes"][name] for run in result["runs"]]


def test_dynamic_dimensions_get_two_sizes(verify):
    text = "g (float[N,3,H,W] x) => (float[N,3,H,W] y) {y = Relu(x)}"
    first, second = shapes(verify(text, text))[:2]
    assert [a != b for a, b in zip(first, second, strict=True)] == [True, False, True, True]


def test_rejected_size_is_retried_larger(verify):
    text = "g (float[1,1,L] x, float[1,1,100] w_k) => (float[1,1,M] y) {y = Conv(x, w_k)}"
    assert min(shape[2] for shape in shapes(verify(text, text))) >= 100


def test_token_ids_stay_in_range_and_cover_it(verify):
    text = "g (int64[N,L] ids) => (float[N,L] y) <float[3] t = {1,2,@}> {y = Gather(t, ids)}"
    verify(text.replace("@", "3"), text.replace("@", "4"), status=1)


def test_sizes_that_the_candidate_pins_are_used(verify):
    text = "g (float[@] x, float[N] z) => (float[N] y) {y = Add(x, z)}"
    assert {tuple(shape) for shape in shapes(verify(text.replace("@", "N"), text.replace("@", "5")), "z")} == {(5,)}


def test_shape_from_the_user(verify):
    assert "--test-shape" in verify(NEEDS_77, NEEDS_77, status=3)["error"]
    assert shapes(verify(NEEDS_77, NEEDS_77, "--test-shape", "x:77"))[0] == [77]
    assert "inputs are: x" in verify(NEEDS_77, NEEDS_77, "--test-shape", "z:77", status=2)["error"]
    assert "does not fit" in verify(NEEDS_77, NEEDS_77, "--test-shape", "x:7,11", status=2)["error"]


def test_shape_without_a_name_and_with_a_free_size(verify):
    text = "g (float[N,3,L] x) => (float[N,3,L] y) {y = Relu(x)}"
    first, second = shapes(verify(text, text, "--test-shape", "5x-1x?"))[:2]
    assert first[:2] == second[:2] == [5, 3]
    assert first[2] != second[2]
    assert "two shapes" in verify(text, text, "--test-shape", "5x3x1", "--test-shape", "x:4x3x1", status=2)["error"]


def test_shapes_of_several_inputs(verify):
    text = "g (float[N,K] x, float[N,M] z) => (float[N,?] y) {y = Concat <axis = 1> (x, z)}"
    assert shapes(verify(text, text, "--test-shape", "x:-1x3,z:7x4"))[0] == [7, 3]
    assert "inputs are: x, z" in verify(text, text, "--test-shape", "7x3", status=2)["error"]


@pytest.mark.parametrize("form", ["npy", "npy-by-column", "test_data_set"])
def test_data_from_the_user(verify, tmp_path, form):
    values = np.array([[0, 9, 0], [0, 0, 0]], np.float32)
    path = tmp_path / "x.npy"
    np.save(path, np.asfortranarray(values) if form == "npy-by-column" else values)
    if form == "test_data_set":
        path = tmp_path / "data"
        (path / "test_data_set_0").mkdir(parents=True)
        for name in ("input_0.pb", "output_0.pb"):
            (path / "test_data_set_0" / name).write_bytes(numpy_helper.from_array(values).SerializeToString())
    result = verify(ONLY_ABOVE_5.replace("@", "5"), ONLY_ABOVE_5.replace("@", "6"), "--test-data", path, status=1)
    assert "6 in place of 5 at element 1" in result["reason"]
    assert len(result["runs"]) == 1


def test_unfit_data_is_refused(verify, tmp_path):
    path = tmp_path / "x.npy"
    np.save(path, np.zeros(77))
    assert "holds double" in verify(NEEDS_77, NEEDS_77, "--test-data", path, status=2)["error"]
    path.write_bytes(path.read_bytes()[:-1])
    assert "length" in verify(NEEDS_77, NEEDS_77, "--test-data", path, status=3)["error"]


def test_seed_decides_the_values(verify):
    pair = [ONLY_ABOVE_5.replace("Min", "Mul").replace("@", factor) for factor in ("1", "2")]
    first, again, other = (verify(*pair, "--seed", seed, status=1)["reason"] for seed in (1, 1, 2))
    assert first == again != other


@pytest.mark.parametrize("write", [np.savez, np.savez_compressed])
def test_data_from_an_archive(verify, tmp_path, write):
    values, pair = np.full((2, 3), 9, np.float32), [ONLY_ABOVE_5.replace("@", bound) for bound in "56"]
    write(tmp_path / "named.npz", x=values, expected=np.zeros(1))
    write(tmp_path / "positional.npz", values)
    for path in (tmp_path / "named.npz", tmp_path / "positional.npz", tmp_path):
        assert "6 in place of 5 at element 0" in verify(*pair, "--test-data", path, status=1)["reason"]
    (tmp_path / "named.npz").write_bytes((tmp_path / "named.npz").read_bytes()[:-30])
    assert "numpy.savez" in verify(*pair, "--test-data", tmp_path / "named.npz", status=3)["error"]


@pytest.mark.parametrize(
    ("text", "right", "wrong"),
    [
        ("(float[1,3,8,8] x) => (float[1,3,8,8] y) <float k = {@}> {s = Abs(x) y = Min(s, k)}", "200", "300"),
        ("(float[64] x) => (float[64] y) <float k = {@}> {y = Min(x, k)}", "5000", "5100"),
        (
            "(float[64] x) => (float[64] y) <float m = {900}, float k = {@}> {s = Sub(x, m) t = Mul(s, k) y = Tanh(t)}",
            "1",
            "2",
        ),
        ("(float[64] x) => (bool[64] y) <float k = {40}> {y = @(x, k)}", "Less", "LessOrEqual"),
        ("(int64[64] x) => (bool[64] y) <int64 k = {@}> {y = Equal(x, k)}", "50256", "50257"),
        ("(int64[64] x) => (int64[64] y) {y = @(x)}", "Identity", "Abs"),
        ("(float[64] x) => (float[64] y) <float k = {@}> {s = Abs(x) y = Min(s, k)}", "20", "30"),
    ],
    ids=["pixels", "clipped", "shifted", "compared", "token", "negative", "large"],
)
def test_values_are_drawn_where_the_model_is_sensitive(verify, text, right, wrong):
    verify("g " + text.replace("@", right), "g " + text.replace("@", wrong), status=1)


def test_values_reach_the_splits_of_a_tree(verify):
    text = """<ir_version: 10, opset_import: ["" : 17, "ai.onnx.ml" : 3]> g (float[64,1] x) => (float[64,1] y) {
        s = ai.onnx.ml.Scaler <offset = [5e4], scale = [1.0]> (x)
        y = ai.onnx.ml.TreeEnsembleRegressor <n_targets = 1, nodes_treeids = [0,0,0], nodes_nodeids = [0,1,2],
            nodes_featureids = [0,0,0], nodes_modes = ["BRANCH_LEQ","LEAF","LEAF"], nodes_values = [400.0,0.0,0.0],
            nodes_truenodeids = [1,0,0], nodes_falsenodeids = [2,0,0], target_treeids = [0,0],
            target_nodeids = [1,2], target_ids = [0,0], target_weights = [1.0,@]> (s)}"""
    verify(text.replace("@", "2.0"), text.replace("@", "3.0"), status=1)


UNSEEN_ON_USUAL_INPUTS = {
    "sizes-of-two-inputs": (
        "g (float[1,S] q, float[1,T] k) => (float[1,S] y) { n = Size(@) f = Cast<to = 1>(n) y = Mul(q, f) }",
        "q",
        "k",
    ),
    "window": (
        "g (float[1,S] x) => (float[1,?] y) <int64[1] b = {0}, int64[1] e = {@}, int64[1] a = {1}>"
        "{ y = Slice(x, b, e, a) }",
        "128",
        "4096",
    ),
    "left-padding": (
        "g (float[1,S] x, int64[1,S] mask) => (float[1,S] y) <int64 a = {1}, int64[1] z = {0}>"
        "{ g = Gather<axis = 1>(mask, z) f = Cast<to = 1>(g) y = @ }",
        "Mul(x, f)",
        "Identity(x)",
    ),
    "row-of-zeros": (
        "g (float[N,8] x) => (float[N,8] y) <float e = {@}>{ n = ReduceL2<axes = [1]>(x) m = Max(n, e) y = Div(x, m) }",
        "1e-12",
        "0",
    ),
}


@pytest.mark.parametrize("name", UNSEEN_ON_USUAL_INPUTS)
def test_difference_that_needs_unusual_inputs_is_found(verify, name):
    text, right, wrong = UNSEEN_ON_USUAL_INPUTS[name]
    assert verify(text.replace("@", right), text.replace("@", wrong), status=1)["status"] == "mismatch"
