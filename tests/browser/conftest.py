from pathlib import Path

import pytest

from tests.browser.chromium import open_browser


def pytest_ignore_collect(config):
    """These tests are collected only when named, as ./dev test-browser does."""
    is_named = any(Path(argument).resolve().is_relative_to(Path(__file__).resolve().parent) for argument in config.args)
    return None if is_named else True


@pytest.fixture(scope="session")
def browser():
    with open_browser() as opened:
        yield opened
