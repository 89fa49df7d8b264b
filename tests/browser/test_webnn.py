"""What WebNN's provider drops in silence: two models that differ make the same calls."""

import pytest

from tests.survey.probes import Probe, expand

PAIRS = [
    '17: Resize <mode = "linear", coordinate_transformation_mode = "@(half_pixel|asymmetric)">'
    " (f[1,1,2,2], , {1.0,1.0,2.0,2.0})",
    '17: Resize <nearest_mode = "@(floor|ceil)"> (f[1,1,2,2], , {1.0,1.0,2.0,2.0})',
    "17: ArgMax <select_last_index = @(0|1)> (f[4])",
    '20: Gelu <approximate = "@(none|tanh)"> (f[4])',
    "17: Cast <to = @(2|9)> (f[4])",
]


@pytest.mark.parametrize("line", PAIRS)
def test_provider_drops_it_and_the_check_says_so(tool, browser, line, tmp_path):
    paths = [Probe(name).save(tmp_path / f"{index}.onnx") for index, name in enumerate(expand(line))]
    first, second = (browser.ask(build="webnn", action="load", model=str(path))["calls"] for path in paths)
    assert first
    assert first == second
    tool("check", paths[1], "--target", "webnn", status=1)
