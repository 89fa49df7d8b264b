"""Read the before-and-after cases of a rule file, and compare the numbers of one."""

import re
from dataclasses import dataclass

import numpy as np
import onnx

from tests.support.runtime import assert_identical, default_session, load_session

CASE = re.compile(r"(?:at opset (\d+)\s+)?(before \(.*?)\s+after (?:unchanged|\{(.*?)\})", re.DOTALL)
SPECIAL_NUMBERS = [-0.0, 0.0, np.inf, -np.inf, np.nan, 100, -100, 1e-3]


@dataclass(frozen=True)
class Case:
    opset: int
    before: str
    after: str | None  # None if the rule must not fire.


@dataclass(frozen=True)
class Rule:
    name: str
    is_exact: bool
    is_lowering: bool
    cases: list[Case]


def read_rules(text):
    for part in re.split(r"^rule ", re.sub(r"#.*", "", text), flags=re.MULTILINE)[1:]:
        cases = [Case(int(found[1] or 17), found[2], found[3]) for found in CASE.finditer(part)]
        assert len(cases) == len(re.findall(r"\bbefore\s*\(", part))
        is_exact = not re.search(r"\bfidelity (rounding|lossy)", part)
        yield Rule(part.split()[0], is_exact, "kind lower" in part, cases)


def same_words(first, second):
    return "".join(first.split()) == "".join(second.split())


def draw(value, rng):
    tensor = value.type.tensor_type
    dtype = onnx.helper.tensor_dtype_to_np_dtype(tensor.elem_type)
    numbers = rng.normal(0, 3, [dim.dim_value or 3 for dim in tensor.shape.dim])
    if dtype.kind == "f":
        count = min(len(SPECIAL_NUMBERS), numbers.size // 2)
        numbers.flat[:count] = SPECIAL_NUMBERS[:count]
    return np.asarray(numbers > 0) if dtype.kind == "b" else numbers.astype(dtype)


def assert_agree(want, got, is_exact):
    if want.dtype.kind != "f":
        assert_identical(want, got)
    elif is_exact:  # The sign of a NaN means nothing.
        assert_identical(np.where(np.isnan(want), np.nan, want), np.where(np.isnan(got), np.nan, got))
    else:
        bound = 8 * np.finfo(want.dtype).eps
        np.testing.assert_allclose(got, want, rtol=bound, atol=bound, strict=True)


def assert_same_numbers(before, after, is_exact):
    """With ONNX Runtime's optimizer off and on."""
    rng = np.random.default_rng(0)
    feeds = {value.name: draw(value, rng) for value in onnx.load(before).graph.input}
    wanted = load_session(before).run(None, feeds)
    for session in (load_session(after), default_session(after)):
        for want, got in zip(wanted, session.run(None, feeds), strict=True):
            assert_agree(want, got, is_exact)
