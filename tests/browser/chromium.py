"""Run models in Chromium's WebGPU, through driver.mjs."""

import base64
import json
import os
import subprocess
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from tests.survey.outcomes import Run

BUILDS = ("jsep", "native")
WEBNN_DEVICES = ("webnn", "webnn-int64")


def encode(array):
    return {"type": array.dtype.name, "dims": array.shape, "data": base64.b64encode(array.tobytes()).decode()}


def decode(tensor):
    return np.frombuffer(base64.b64decode(tensor["data"]), tensor["type"]).reshape(tensor["dims"])


class Browser:
    def __init__(self, driver):
        self.driver = driver

    def ask(self, **request):
        print(json.dumps(request), file=self.driver.stdin, flush=True)
        answer = self.driver.stdout.readline()
        assert answer, "the browser's driver ended; its error is above"
        return json.loads(answer)

    def run(self, build, path, feeds):
        argument = {name: encode(array) for name, array in feeds.items()}
        answer = self.ask(build=build, action="run", model=str(path), argument=argument)
        return Run(build, answer.get("error", ""), list(map(decode, answer.get("outputs", []))), answer.get("cpu", []))

    def runs(self, path, feeds):
        return [self.run(build, path, feeds) for build in BUILDS]

    def place(self, build, models):
        """For each serialized model: `gpu`, `cpu` if any node runs there, or the error with which it does not load."""
        argument = [base64.b64encode(model).decode() for model in models]
        return self.ask(build=build, action="place", argument=argument)["placements"]


class WebnnStandIn(Browser):
    """It tells where the provider places each node, and gives no numbers."""

    def runs(self, path, _feeds):
        answers = {device: self.ask(build=device, action="load", model=str(path)) for device in WEBNN_DEVICES}
        return [Run(device, each.get("error", ""), None, each.get("cpu", [])) for device, each in answers.items()]


@contextmanager
def open_browser(kind=Browser):
    assert "BROWSER_PACKAGES" in os.environ, "start this through ./dev test-browser, which installs the browser"
    script = Path(__file__).with_name("driver.mjs")
    command = ["node", script, os.environ["BROWSER_PACKAGES"], os.environ["CHROMIUM"]]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as driver:
        yield kind(driver)
