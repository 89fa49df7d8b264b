"""Time models in default ONNX Runtime sessions, on one thread."""

import statistics
import time
from collections.abc import Sequence
from typing import Any

SECONDS_PER_MODEL, FEWEST_ROUNDS = 0.7, 7


def latency_ratios(sessions: Sequence[Any], feeds: dict[str, Any]) -> list[float]:
    """Of each later session to the first. They take turns, so that a change in the machine's load reaches all."""
    rounds: list[list[float]] = []
    deadline = time.perf_counter() + len(sessions) * SECONDS_PER_MODEL
    while len(rounds) < FEWEST_ROUNDS or time.perf_counter() < deadline:
        first, *others = (warm_seconds(session, feeds) for session in sessions)
        rounds.append([seconds / first for seconds in others])
    return [statistics.median(column) for column in zip(*rounds, strict=True)]


def warm_seconds(session: Any, feeds: dict[str, Any]) -> float:
    session.run(None, feeds)  # brings its weights back into the cache
    start = time.thread_time()
    session.run(None, feeds)
    return time.thread_time() - start
