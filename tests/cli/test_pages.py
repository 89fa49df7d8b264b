"""--report as an HTML page and as Markdown."""

import json
import re
from html.parser import HTMLParser
from pathlib import Path

import pytest

from tests.support.files import save
from tests.support.text_models import build_model

HOSTILE = '<script>alert(1)</script>"><img src=x> |*a*| [l](https://example.com) @all\n\x1b'


class Document(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.attributes, self.texts = [], set(), []
        self.feed(Path(path).read_text())

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        self.attributes |= {name for name, _ in attrs}

    def handle_data(self, data):
        if data.strip():
            self.texts.append(data)

    def has_run(self, *texts):
        return any(tuple(self.texts[i : i + len(texts)]) == texts for i in range(len(self.texts)))


@pytest.fixture
def hostile():
    """One Split that is regrouped and one that is not, with markup for names."""
    text = """g (float[14] x, float[N] z) => (float[2] o0, float[M] p0) {
        $o*7 = Split (x)  $p*7 = Split (z) }"""
    model = build_model(text, 11)
    for node in model.graph.node:
        node.name = HOSTILE + node.input[0]
    model.graph.input[0].name = model.graph.node[0].input[0] = HOSTILE
    return save(model, Path("in.onnx"))


def test_page_has_the_chart_the_example_and_the_verification(tool, source):
    tool(source, "out.onnx", "--verify", "--report", "out.html", "--report", "out.json")
    page, report = Document("out.html"), json.loads(Path("out.json").read_text())
    before, after = (str(report[side]["operators"]["Split"]) for side in ("before", "after"))
    assert page.has_run("Split", before, after)
    assert page.tags.count("svg") == 2
    assert page.has_run("Status", "passed")
    assert "1 applied" in page.texts
    assert page.has_run("Graph", "Rule", "Detail")
    assert "constants-to-initializers" not in page.texts


def test_names_stay_text_in_html(tool, hostile):
    tool(hostile, "out.onnx", "--report", "out.HTML", status=1)
    page = Document("out.HTML")
    assert not {"script", "img", "link", "a"} & set(page.tags)
    assert not {"src", "href"} & page.attributes
    assert any(text.startswith("<script>alert(1)</script>") for text in page.texts)
    assert any(text.startswith("1 declined: ") for text in page.texts)


def test_names_stay_text_in_markdown(tool, hostile):
    tool(hostile, "out.onnx", "--input-shape", f"{HOSTILE}:15", "--report", "out.md", status=3)
    row = next(line for line in Path("out.md").read_text().splitlines() if "script" in line)
    markup = re.sub(r"\\.", "", row)
    assert markup.count("|") == 3
    assert not re.search(r"[<>*\[\]@\x1b]|://", markup)


def test_markdown_is_short_and_lists_what_changed(tool, source):
    tool(source, "out.onnx", "--report", "out.md")
    text = Path("out.md").read_text()
    assert "| split-tree | exact | 1 | 1 split-tree |" in text
    assert "constants-to-initializers" not in text
    assert "| Split | 1 | 2 |" in text
    assert "MatMul" not in text
    assert len(text.splitlines()) < 30


def test_page_stays_small_on_a_large_model(tool):
    nodes = " ".join(f"c{i} = Constant <value_float = {i}.0> ()  v{i + 1} = Add (v{i}, c{i})" for i in range(3000))
    text = f"g (float[500] v0) => (float[500] y) {{ {nodes}  $o*500 = Split (v3000)  y = Concat <axis = 0> ($o*500) }}"
    tool(save(build_model(text, 13), Path("in.onnx")), "out.onnx", "--report", "out.html")
    assert Path("out.html").stat().st_size < 40_000
    page = Document("out.html")
    assert "and 2900 more, which the JSON report lists" in page.texts
    assert "500 values" in page.texts


def test_example_shows_the_producer_that_goes_too(tool):
    text = """g (float[2,3] x) => (float[2,3] y) <float s = {0.5}, int16 z = {0}> {
        r = Relu (x)  q = QuantizeLinear (r, s, z)  d = DequantizeLinear (q, s, z)  y = Neg (d) }"""
    done = tool(save(build_model(text, 21), Path("in.onnx")), "--dry-run", "--only", "remove-qdq", "--report", "-")
    example = json.loads(done.stdout)["passes"][0]["example"]
    operators = [[box["label"] for box in example[side] if box["kind"] == "operator"] for side in ("before", "after")]
    assert operators == [["QuantizeLinear", "DequantizeLinear"], []]


@pytest.mark.parametrize(
    ("arguments", "status", "expected"),
    [
        (["inspect", "in.onnx"], 0, "Interface"),
        (["check", "in.onnx"], 0, "Valid"),
        (["verify", "in.onnx", "in.onnx"], 0, "Verification"),
        (["passes"], 0, "split-tree"),
        (["rules"], 0, "take-branch"),
        (["missing.onnx", "out.onnx"], 3, "Error"),
        (["in.onnx", "out.onnx", "--max-outputs", "1"], 2, "Error"),
    ],
)
@pytest.mark.usefixtures("source")
def test_every_command_writes_pages_even_when_it_fails(tool, arguments, status, expected):
    tool(*arguments, "--report", "out.html", "--report", "out.md", status=status)
    assert expected in Document("out.html").texts
    assert expected in Path("out.md").read_text()
    assert f"exit status {status}" in Path("out.md").read_text()
