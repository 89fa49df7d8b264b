"""What a back end did with a model, in the words of a verdict."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np

VERDICTS = ("runs", "falls-back", "fails")


@dataclass
class Run:
    build: str
    error: str = ""
    outputs: list | None = None  # None where nothing was computed.
    on_cpu: list = field(default_factory=list)  # The operator of each such node.
    partitions: int = 1


def is_close(got, want, bound):
    """By the norm of the error, where infinities and NaNs have to match."""
    got, want = got.astype("d"), want.astype("d")
    if got.shape != want.shape or not np.array_equal(got[~np.isfinite(want)], want[~np.isfinite(want)], equal_nan=True):
        return False
    finite = np.isfinite(want)
    return np.linalg.norm(got[finite] - want[finite]) <= bound * max(np.linalg.norm(want[finite]), 1e-2)


def outcome_of(run, wanted):
    """`ok`, `cpu` with the operators there, `wrong` or `throws`. The HTP computes in float16."""
    if run.error:
        return "throws"
    bound = 3e-2 if run.build == "htp" else 1e-3
    pairs = [] if run.outputs is None else zip(run.outputs, wanted, strict=True)
    if not all(is_close(got, want, bound) for got, want in pairs):
        return "wrong"
    if run.on_cpu or run.partitions > 1:
        return "cpu " + ",".join(f"{op}*{count}" for op, count in sorted(Counter(run.on_cpu).items()))
    return "ok"


def verdict_of(outcomes):
    """That of the worst build."""
    if {"throws", "wrong"} & set(outcomes):
        return "fails"
    return "runs" if set(outcomes) == {"ok"} else "falls-back"


def is_too_kind(verdict, outcomes):
    return VERDICTS.index(verdict) < VERDICTS.index(verdict_of(outcomes))
