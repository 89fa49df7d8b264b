"""The profiles and the rules, against what the back ends were seen to do. No back end runs here."""

import re

import pytest

from tests.fuzz.rewriter import Server
from tests.support.runtime import default_session, load_session
from tests.support.tool import ROOT
from tests.survey.outcomes import is_close, is_too_kind
from tests.survey.records import BACK_ENDS, probes_for, read_record

SHARDS = 8
# The outcome follows from the numbers that are fed, which no profile can judge. docs/targets.md lists these limits.
DEPENDS_ON_NUMBERS = {
    "webgpu": r"MaxPool.*f999999",
    "qnn": r"f999999|Pow \(r\[2,5\], 0.0|Cast <to = 2> \([il]|0.00001\)|QuantizeLinear \(f\[3,5\], 0.02",
    "webnn": "^$",
}
# The provider leaves these to the CPU, for reasons that the profile does not have yet.
UNFORESEEN_FALLBACKS = {"webgpu": "^$", "qnn": r"DequantizeLinear|0.5, -0.5|Gather <axis = -?\d> \(l", "webnn": "^$"}
# No rule can mend these, so the result is reported as failing.
INCURABLE = {
    "webgpu": r'"ii"|\?\], , \{1.0,1.0,0.5|block_size|BatchNormalization \(f\[5',
    "qnn": r"keep_aspect|GatherElements <axis = 2>|\[0,2\]|\{4\}, \{2\}, \{0\}|GridSample \(f\[1,2,3,3,3"
    r"|Resize.*\(f\[1,2,2,3,3|^21 uint.*(Log |Reciprocal|PRelu|ceil_mode|edge|nearest)",
    "webnn": "^$",
}


@pytest.fixture(scope="module")
def server():
    return Server(ROOT / "build" / "onnx-rewrite-server")


def faults_of(probe, target, outcomes, server, folder):
    source, result = probe.save(folder / "in.onnx"), folder / "out.onnx"
    if outcomes and not re.search(f"{DEPENDS_ON_NUMBERS[target]}|{UNFORESEEN_FALLBACKS[target]}", probe.name):
        verdict = server("check", source, "--target", target)["target"]["verdict"]
        if is_too_kind(verdict, outcomes):
            yield f"the check says {verdict}, and the back end {outcomes}"
    report = server(source, result, "--target", target, "--skip-check")
    if report["exit_status"] > int(bool(re.search(INCURABLE[target], probe.name))):
        yield report["error"]
    elif result.read_bytes() != source.read_bytes():
        for load in (load_session, default_session):
            outputs = load(result).run(None, probe.feeds)
            if not all(is_close(*pair, 1e-5) for pair in zip(outputs, probe.wanted, strict=True)):
                yield f"the result differs in a {load.__name__}"


@pytest.mark.parametrize("shard", range(SHARDS))
@pytest.mark.parametrize("target", BACK_ENDS)
def test_verdict_is_never_too_kind_and_the_result_is_the_same(server, target, shard, tmp_path):
    record = read_record(target)
    faults = [
        f"{probe.name}: {fault}"
        for probe in probes_for(target)[shard::SHARDS]
        for fault in faults_of(probe, target, record.get(probe.name), server, tmp_path)
    ]
    assert not faults, "\n".join(faults)


@pytest.mark.parametrize("target", BACK_ENDS)
def test_record_names_only_probes(target):
    assert read_record(target).keys() <= {probe.name for probe in probes_for(target)}
