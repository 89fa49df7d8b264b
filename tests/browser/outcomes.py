"""What the browser makes of a model, judged by the CPU's numbers."""

import numpy as np

from tests.support.runtime import load_session

DTYPES = {"float": np.float32, "double": np.float64}


def random_feeds(session):
    rng = np.random.default_rng(0)
    feeds = {}
    for port in session.get_inputs():
        name = port.type.removeprefix("tensor(").removesuffix(")")
        shape = [dim if isinstance(dim, int) else 2 for dim in port.shape]
        feeds[port.name] = np.asarray(rng.uniform(1, 4, shape)).astype(DTYPES.get(name, name))
    return feeds


def run_on_cpu(path, feeds=None):
    """The feeds, random unless given, and the outputs."""
    session = load_session(path)
    feeds = random_feeds(session) if feeds is None else feeds
    return feeds, session.run(None, feeds)


def fault_in(browser, build, path, feeds, wanted):
    """Nothing if the build gives the wanted numbers, and else what went wrong."""
    run = browser.run(build, path, feeds)
    if run.error:
        return run.error
    pairs = zip(run.outputs, wanted, strict=True)
    is_right = all(got.shape == want.shape and np.allclose(got, want, rtol=1e-3, atol=1e-4) for got, want in pairs)
    return None if is_right else "wrong numbers"
