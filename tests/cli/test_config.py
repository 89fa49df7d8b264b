"""--config FILE"""

import json
from pathlib import Path

import pytest

from tests.support.files import save
from tests.support.text_models import build_model

SETTINGS = """\
# For the browser.
optimize = true
fold-affine = false  # A pass.
max-outputs = 3
input-shape = [
  "x:8,2", # The first.
  'z:4,1',
]
"""
FLAGS = "-O --no-fold-affine --max-outputs 3 --input-shape x:8,2 --input-shape z:4,1"


@pytest.fixture
def outcome(tool):
    """What a run does, given the text of `a.toml` and flags."""
    text = """g (float[8,N] x, float[M,K] z) => (float[8,N] y, float[M,K] v) <int64[8] s = {$1*8}> {
        $o*8 = Split (x, s)  y = Concat <axis = 0> ($o*-8)  v = Relu (z) }"""
    source = save(build_model(text), Path("in.onnx"))

    def run(config, flags=""):
        if config is not None:
            Path("a.toml").write_bytes(config.encode())
            flags = f"--config a.toml {flags}"
        report = json.loads(tool(source, "out.onnx", "--report", "-", *flags.split()).stdout)
        return [entry["name"] for entry in report["passes"]], report["pinned"], Path("out.onnx").read_bytes()

    return run


@pytest.mark.parametrize(
    ("config", "flags"),
    [
        (SETTINGS, FLAGS),
        ("\ufeff" + SETTINGS.split("\n", 1)[1], FLAGS),
        (SETTINGS.replace("\n", "\r\n"), FLAGS),
        (SETTINGS.replace(" = ", "\t=\t").replace("\n", " \n\n  ").strip(), FLAGS),
        ("", ""),
        ("dim = []\noptimize = false", ""),
        ("max_outputs=3\noptimize = true", "--max-outputs 3 -O"),
        ("no-split-tree = true", "--no-split-tree"),
        ('input-shape = "x:8x2,z:4x1"', "--input-shape x:8,2 --input-shape z:4,1"),
        ('input-shape = {x = [8, 2], z = "4x?"}', "--input-shape x:8,2 --input-shape z:4,-1"),
        ('dim = ["N=2", "M=3,K=4"]', "--dim N=2 --dim M=3 --dim K=4"),
        ("dim = {N = 2, M = 3}", "--dim N=2 --dim M=3"),
        ("optimize = true\n[dim]\nN = 2", "-O --dim N=2"),
        ("\"max-outputs\" = 0x3\n'fold-limit' = 1_000_000", "--max-outputs 3 --fold-limit 1000000"),
        ("fold-limit = 1e6\nverify = true\natol = 1e-4", "--fold-limit 1000000 --verify --atol 1e-4"),
        ('Sum-To-Add = false\ntarget = """WebGPU"""', "--no-sum-to-add --target webgpu"),
        ('only = ["input-tree", "split-tree"]', "--only input-tree,split-tree"),
        ('only = "input-tree"\nsplit-tree = true', "--only input-tree --split-tree"),
        ("only = []", "--only ,"),
        ("no-remove-qdq = false", ""),
    ],
)
def test_file_means_what_flags_mean(outcome, config, flags):
    assert outcome(config) == outcome(None, flags)


@pytest.mark.parametrize(
    ("config", "flags"),
    [
        ("max-outputs = 3", "--max-outputs 4"),
        ("split-tree = false", "--split-tree"),
        ("input-tree = true", "--no-input-tree"),
        ("optimize = true", "--optimize=false"),
        ('dim = ["N=2", "M=3"]', "--dim N=4"),
        ("input-tree = true\nsplit-tree = false", "--only split-tree"),
    ],
)
def test_flags_beat_the_file(outcome, config, flags):
    assert outcome(config, flags) == outcome(None, flags)


def test_later_file_beats_earlier(outcome):
    Path("b.toml").write_text("max-outputs = 4")
    assert outcome("max-outputs = 3\nmax-inputs = 2", "--config b.toml") == outcome("max-outputs = 4\nmax-inputs = 2")


@pytest.mark.parametrize(
    ("earlier", "later"),
    [
        ("remove-qdq = true", 'only = ["split-tree"]'),
        ('dim = "N=2"', "dim = []"),
        ("no-split-tree = true", "no-split-tree = false"),
    ],
)
def test_later_file_sets_a_key_aside(outcome, earlier, later):
    Path("b.toml").write_text(later)
    assert outcome(earlier, "--config b.toml") == outcome(later)


@pytest.mark.parametrize(("config", "flag"), [('only = "simplify"', "-O"), ("split-tree = false", "--max-outputs=4")])
def test_flag_that_the_file_makes_idle_is_reported(tool, source, config, flag):
    Path("a.toml").write_text(config)
    report = json.loads(tool(source, "--dry-run", "--config", "a.toml", flag, "-q", "--report", "-").stdout)
    assert [warning.split(",")[0] for warning in report["warnings"]] == [f"{flag.split('=')[0]} has no effect"]


@pytest.mark.parametrize(("idle", "cause"), [("--opset=13", "--skip-rule=convert-opset"), ("--tune", "--float16")])
def test_flag_that_another_makes_idle_is_reported(tool, source, idle, cause):
    assert f"{idle.split('=')[0]} has no effect" in tool(source, "--dry-run", idle, cause).stderr


def test_optimize_is_not_idle_under_a_target(tool, source):
    assert "no effect" not in tool(source, "--dry-run", "-O", "--target", "webgpu").stderr


def test_unknown_flag_names_the_program_once(tool, source):
    assert tool(source, "--dry-run", "--bogus", status=2).stderr.count("onnx-rewrite") == 1


def test_report_does_not_replace_the_file(tool):
    Path("a.toml").write_text("quiet = true")
    assert "is a --config file" in tool("passes", "--config", "a.toml", "--report", "a.toml", status=2).stderr
    assert Path("a.toml").read_text() == "quiet = true"


def test_list_of_types_counts_whole(tool):
    text = """g (float[4] x) => (float[4] y) <float s = {0.1}, int8 z = {0}> {
        q = QuantizeLinear (x, s, z)  y = DequantizeLinear (q, s, z) }"""
    save(build_model(text), Path("in.onnx"))
    Path("a.toml").write_text('qdq-types = ["int8", "int16"]')
    assert json.loads(tool("in.onnx", "--dry-run", "--config", "a.toml", "--report", "-").stdout)["changed"]


@pytest.mark.parametrize("value", ['"my report, 1.json" # Quoted.', "'a#b é.json'"])
def test_file_name_stays_whole(tool, here, value):
    Path("a.toml").write_text(f"report = {value}", encoding="utf-8")
    tool("passes", "--config", "a.toml")
    assert [path.name for path in here.glob("*.json")] == [value.split(" #")[0].strip("\"'")]


@pytest.mark.parametrize(
    ("config", "message"),
    [
        (b"max-output = 3", "'max-output' is not a key"),
        (b"--max-outputs = 3", "without its dashes"),
        (b'OUT = "other.onnx"', "'OUT' is not a key"),
        (b'config = "a.toml"', "'config' is not a key"),
        (b"help = true", "'help' is not a key"),
        (b"-O", "KEY = VALUE"),
        (b"optimize: true", "KEY = VALUE"),
        (b"optimize =", "KEY = VALUE"),
        (b"[rewrite]\noptimize = true", "under no [heading]"),
        (b"optimize = 1", "line 1: 'optimize' takes true or false"),
        (b"optimize = True", "Write optimize = true"),
        (b"quiet = true\ntarget = webgpu # Why.", "line 2: "),
        (b"quiet = true\r\ntarget = webgpu # Why.\r\n", 'Text needs quotes: target = "webgpu"'),
        (b"input-shape = 1x3x8x8", 'input-shape = "1x3x8x8"'),
        (b'report = "C:\\models\\a.json"', "single quotes"),
        (b'dim = "N=1"\nverify = true\ndim = "M=1"', "line 3: "),
        (b'dim = "N=1"\ndim = "M=1"', "several values as a list"),
        (b"max_outputs = 3\nmax-outputs = 4", "line 2: 'max-outputs' repeats the option of line 1"),
        (b"split-tree = true\nno-split-tree = true", "repeats the option of line 1"),
        (b'max-outputs = ""', "takes a value of the form N"),
        (b"report = true", "takes a value of the form FILE"),
        (b"report = {a = 1}", "takes a value of the form FILE"),
        (b"report = 2024-01-01", "text in quotes"),
        (b"input-shape = {input.1 = [1]}", "needs quotes"),
        (b"\nmax-outputs = 1", "line 2: --max-outputs: '1'"),
        (b'verify = true\natol = "0,001"', "'0,001' is not a number"),
        (b'data-name = "a.data', "line 1: "),
        (b'report = ["a.json"\nverify = true', "line 2: "),
        ("optimize = true".encode("utf-16"), "UTF-8"),
    ],
)
def test_bad_file_is_a_usage_error(tool, source, config, message):
    Path("a.toml").write_bytes(config)
    done = tool(source, "out.onnx", "--config", "a.toml", "--report", "-", status=2)
    assert message in done.stderr
    assert "--config 'a.toml'" in json.loads(done.stdout)["error"]
    assert not Path("out.onnx").exists()


@pytest.mark.parametrize(("path", "message"), [("no.toml", "No such file"), (".", "directory"), ("in.onnx", "UTF-8")])
def test_unreadable_file_is_a_usage_error(tool, source, path, message):
    assert message in tool(source, "out.onnx", "--config", path, status=2).stderr


def test_file_may_be_a_pipe(tool):
    assert tool("passes", "--config", "/dev/stdin", input="quiet = true").stdout == ""


def test_list_of_numbers_is_one_shape(tool):
    save(build_model("g (float[N,M] x) => (float[N,M] y) { y = Relu (x) }"), Path("in.onnx"))
    Path("a.toml").write_text("input-shape = [2, -1]")
    report = json.loads(tool("in.onnx", "--dry-run", "--config", "a.toml", "--report", "-").stdout)
    assert report["pinned"] == [{"name": "x", "type": "float[2,M]"}]


@pytest.mark.parametrize(
    "flags",
    [
        "--only Split-Tree",
        "--NO-Split-Tree",
        "--Input-Tree",
        "--external-data Never",
        "--qdq-types INT8 --qdq-clip All",
    ],
)
def test_names_in_any_case(outcome, flags):
    assert outcome(None, flags) == outcome(None, flags.lower())
