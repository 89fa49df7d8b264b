"""What each back end did with the probes as they are. A probe that is not listed ran right, and off the CPU."""

from pathlib import Path

from tests.survey.probes import read_probes

BACK_ENDS = ("webgpu", "qnn", "webnn")


def probes_for(back_end):
    """Only WebGPU takes dynamic shapes, and only the HTP runs a Q/DQ unit as one."""
    probes = [probe for probe in read_probes() if back_end == "webgpu" or "?" not in probe.name]
    return [probe for probe in probes if back_end == "qnn" or not probe.is_unit]


def record_path(back_end):
    return Path(__file__).with_name(f"{back_end}.tsv")


def read_record(back_end):
    """The outcome in each build, by probe."""
    rows = [line.split("\t") for line in record_path(back_end).read_text().splitlines()]
    return {name: outcomes for name, *outcomes in rows}


def write_record(back_end, outcomes):
    rows = [[probe.name, *outcomes.get(probe.name, ["ok"])] for probe in probes_for(back_end)]
    record_path(back_end).write_text("".join("\t".join(row) + "\n" for row in rows if set(row[1:]) != {"ok"}))
