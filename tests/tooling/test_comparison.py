"""The comparison that the other tests rest on has to be able to fail."""

import numpy as np
import pytest

from tests.support.runtime import assert_match

ONES = np.ones(2, np.float32)
DIFFERENT = {
    "last-bit": (ONES, np.nextafter(ONES, 2)),
    "sign-of-zero": (ONES * 0, ONES * -0.0),
    "type": (ONES, ONES.view(np.int32)),
    "shape": (ONES, ONES.reshape(1, 2)),
    "string": (np.array(["a"], object), np.array(["b"], object)),
    "sequence-length": ([ONES], [ONES, ONES]),
    "absent-optional": (None, ONES),
}


@pytest.mark.parametrize(("want", "got"), DIFFERENT.values(), ids=DIFFERENT)
def test_exact_match_sees_the_difference(want, got):
    assert_match([want], [want], "exact")
    with pytest.raises(AssertionError):
        assert_match([want], [got], "exact")


@pytest.mark.parametrize("match", ["rounding", "0.0001"])
def test_bounded_match_takes_small_errors_only(match):
    assert_match([ONES], [ONES + 1e-5], match)
    with pytest.raises(AssertionError):
        assert_match([ONES], [ONES + 1e-3], match)
