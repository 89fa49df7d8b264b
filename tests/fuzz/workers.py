"""Judges cases in child processes, so that a crash or a hang in the runtime costs only one case."""

import multiprocessing
import os
import shutil
import signal
import tempfile
import time
from collections.abc import Iterable, Iterator
from multiprocessing.connection import Connection, wait
from pathlib import Path

from tests.fuzz.generator import Passes, Recipe
from tests.fuzz.oracle import DEFAULT_RESULTS, DEFAULT_SESSION, CaseRun, Outcome
from tests.fuzz.rewriter import Binary
from tests.support.tool import HANG_SECONDS

MEMORY_FOLDER = Path("/dev/shm")
FORK = multiprocessing.get_context("fork")


class Worker:
    def __init__(self, tool: Binary, passes: Passes) -> None:
        self.tool, self.passes = tool, passes
        self.stage = FORK.RawArray("c", 100)
        self.start()

    def start(self) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix="onnx-fuzz-", dir=MEMORY_FOLDER if MEMORY_FOLDER.is_dir() else None))
        self.pipe, far_end = FORK.Pipe()
        self.process = FORK.Process(target=self.serve, args=[far_end], daemon=True)
        self.process.start()
        far_end.close()
        self.pipe.recv()

    def serve(self, pipe: Connection) -> None:
        os.setpgid(0, 0)  # So that stop() reaches a tool that hangs.
        self.pipe.close()
        pipe.send("ready")
        while True:
            recipe, optimizer_crashed = pipe.recv()
            pipe.send(CaseRun(recipe, self.passes, self.tool, self.announce, optimizer_crashed).judge(self.folder))

    def announce(self, stage: str) -> None:
        self.stage.value = stage.encode()

    def stop(self) -> None:
        assert self.process.pid
        os.killpg(self.process.pid, signal.SIGKILL)
        self.process.join()
        self.pipe.close()
        shutil.rmtree(self.folder)

    def submit(self, recipe: Recipe, optimizer_crashed: bool = False) -> None:
        self.recipe, self.is_retry, self.deadline = recipe, optimizer_crashed, time.monotonic() + HANG_SECONDS
        self.pipe.send((recipe, optimizer_crashed))

    def collect(self) -> Outcome:
        try:
            if self.pipe.poll(max(0, self.deadline - time.monotonic())):
                outcome: Outcome = self.pipe.recv()
                return outcome
            detail = "it hangs"
        except EOFError:
            detail = "the runtime crashes"
        stage = bytes(self.stage).partition(b"\0")[0].decode()
        self.stop()
        self.start()
        if stage in (DEFAULT_SESSION, DEFAULT_RESULTS) and not self.is_retry:
            self.submit(self.recipe, optimizer_crashed=True)
            return self.collect()
        return Outcome(stage=stage, detail=detail)


def judge_all(workers: list[Worker], recipes: Iterable[Recipe]) -> Iterator[tuple[Recipe, Outcome]]:
    waiting, idle = iter(recipes), list(workers)
    busy: list[Worker] = []
    while True:
        while idle and (recipe := next(waiting, None)):
            busy.append(idle.pop())
            busy[-1].submit(recipe)
        if not busy:
            return
        ready = wait([worker.pipe for worker in busy], busy[0].deadline - time.monotonic())
        worker = next((worker for worker in busy if worker.pipe in ready), busy[0])
        busy.remove(worker)
        idle.append(worker)
        yield worker.recipe, worker.collect()
