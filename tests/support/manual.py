"""The pages of the manual."""

import re

from tests.support.tool import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


def assert_documented(pass_name, code):
    pages = [ROOT / "docs" / "passes" / f"{pass_name}.md", ROOT / "docs" / "passes.md"]
    assert any(f"`{code}`" in page.read_text() for page in pages)
