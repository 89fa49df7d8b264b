import pytest

from tests.browser.chromium import open_browser


@pytest.fixture(scope="session")
def browser():
    with open_browser() as opened:
        yield opened
