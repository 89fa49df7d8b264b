import importlib.util
import os
import pickle
import signal
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import onnx
import pytest

from tests.packages.outside import assert_optimizes
from tests.support.tool import ROOT

CALL = "import onnx_rewrite as o; print(o.program_path(), o.rewrite('in.onnx', dry_run=True)['changed'])"


@pytest.fixture(scope="module")
def wheel():
    (path,) = (ROOT / "dist").glob("*.whl")
    return path


def python(*arguments, program=sys.executable, **environment):
    done = subprocess.run([program, *arguments], env=environment, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return done.stdout


def pip(*arguments, **environment):
    python("-m", "pip", *arguments, PIP_NO_INDEX="1", PIP_NO_CACHE_DIR="1", **environment)


@pytest.fixture(scope="module")
def venv(wheel, tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel") / "a venv"
    python("-m", "venv", "--without-pip", folder)
    pip("--python", folder / "bin/python", "install", wheel)
    return folder


@pytest.fixture(scope="module")
def package(venv):
    """The installed Python package."""
    (source,) = venv.glob("lib/*/site-packages/onnx_rewrite/__init__.py")
    spec = importlib.util.spec_from_file_location("onnx_rewrite", source)
    sys.modules[spec.name] = module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    yield module
    del sys.modules[spec.name]


def test_metadata(wheel):
    assert wheel.name.endswith("-py3-none-manylinux_2_28_x86_64.whl")
    with zipfile.ZipFile(wheel) as archive:
        (metadata,) = (archive.read(name) for name in archive.namelist() if name.endswith("/METADATA"))
        assert "onnx_rewrite/py.typed" in archive.namelist()
    assert b"Requires-Dist" not in metadata
    assert b"License-File: licenses/onnxruntime/ThirdPartyNotices.txt" in metadata


def test_command_is_the_native_program(venv, model):
    assert (venv / "bin/onnx-rewrite").read_bytes().startswith(b"\x7fELF")
    assert_optimizes(venv, model, "onnx-rewrite", PATH=venv / "bin")


def test_runs_through_a_link_as_pipx_makes(venv, model, here):
    (here / "onnx-rewrite").symlink_to(venv / "bin/onnx-rewrite")
    assert_optimizes(venv, model, here / "onnx-rewrite")


def test_runs_as_a_module(venv):
    assert "split-tree" in python("-m", "onnx_rewrite", "passes", program=venv / "bin/python")


@pytest.mark.parametrize("scheme", ["--user", "--prefix", "--target"])
def test_other_schemes(wheel, model, here, scheme):
    base = here / "base"
    pip("install", wheel, "--user" if scheme == "--user" else f"{scheme}={base}", PYTHONUSERBASE=str(base))
    assert_optimizes(base, model, base / "bin/onnx-rewrite")
    (source,) = base.rglob("onnx_rewrite/__init__.py")
    assert python("-c", CALL, PYTHONPATH=str(source.parents[1])) == f"{base}/bin/onnx-rewrite True\n"


def test_rewrite_returns_the_report(package, model, here):
    report = package.rewrite(model, here / "out.onnx", optimize=True, verify=True)
    assert report["verification"]["status"] == "passed"
    assert report["written"] == [{"path": str(here / "out.onnx"), "bytes": (here / "out.onnx").stat().st_size}]


def test_keywords_become_options(package, model):
    reports = [Path("a.json"), "b.json"]
    options = {"only": ["split-tree", "input-tree"], "split_tree": False, "max_inputs": 2, "report": reports}
    report = package.rewrite(model, dry_run=True, verify=False, input_shape={"x": (2, 8, 4, 4)}, seed=None, **options)
    assert [entry["name"] for entry in report["passes"]] == ["input-tree"]
    assert report["pinned"] == [{"name": "x", "type": "float[2,8,4,4]"}]
    assert report["verification"] is None
    assert all(Path(path).is_file() for path in reports)
    assert package.rewrite(model, dry_run=True, dim={"N": 5})["pinned"][0]["type"] == "float[5,8,4,4]"


@pytest.mark.parametrize("name", ["-", "--help", "check", "a b é", os.fsdecode(b"\xff")])
def test_any_name_is_a_file(package, model, here, name):
    model.rename(here / name)
    assert package.rewrite(name, "out.onnx")["changed"]


@pytest.mark.parametrize(
    ("source", "options", "status", "message"),
    [
        ("in.onnx", {"fail_if_changed": True}, 1, "a rewrite fired"),
        ("in.onnx", {"max_outputs": 1}, 2, "--max-outputs"),
        ("in.onnx", {"optimise": True}, 2, "--optimise"),
        ("missing.onnx", {}, 3, "missing.onnx"),
    ],
)
def test_failure_raises(package, model, source, options, status, message):
    with pytest.raises(package.RewriteError, match=message) as caught:
        package.rewrite(source, "out.onnx", **options)
    error = pickle.loads(pickle.dumps(caught.value))
    assert error.status == error.report["exit_status"] == status
    assert model.with_name("out.onnx").exists() == (status == 1)


def test_empty_value_is_refused(package, model):
    with pytest.raises(ValueError, match="data_name is empty"):
        package.rewrite(model, "out.onnx", data_name="")


@pytest.mark.parametrize("report", [True, False, {"a.json"}])
def test_value_that_names_no_file_is_refused(package, model, report):
    with pytest.raises(TypeError):
        package.rewrite(model, "out.onnx", report=report)


def test_a_negative_flag_that_is_false_asks_for_nothing(package, model):
    report = package.rewrite(model, dry_run=True, no_remove_qdq=False, no_simplify=0, no_split_tree=True)
    assert [entry["name"] for entry in report["passes"]] == ["constants-to-initializers"]


def test_idle_option_is_among_the_warnings(package, model):
    (warning,) = package.rewrite(model, dry_run=True, only=["simplify"], max_outputs=4)["warnings"]
    assert "--max-outputs has no effect" in warning


def test_interrupt_lets_the_program_clean_up(package, here, monkeypatch):
    """The program has opened its report under a temporary name, and waits for a model that never comes."""
    monkeypatch.setenv("ONNX_REWRITE_PORTABLE_IO", "1")
    os.mkfifo("pipe.onnx")

    def interrupt_once_it_waits(*_):
        if list(here.glob(".onnx-rewrite-*")):
            raise KeyboardInterrupt
        signal.setitimer(signal.ITIMER_REAL, 0.02)

    previous = signal.signal(signal.SIGALRM, interrupt_once_it_waits)
    signal.setitimer(signal.ITIMER_REAL, 0.2)
    with pytest.raises(KeyboardInterrupt):
        package.rewrite("pipe.onnx", "out.onnx", report="report.json")
    signal.signal(signal.SIGALRM, previous)
    assert list(here.glob(".onnx-rewrite-*")) == []


def test_a_model_in_memory_comes_back_in_its_form(package, model, here):
    proto = onnx.load(model)
    package.rewrite(model, "out.onnx", optimize=True)
    written = (here / "out.onnx").read_bytes()

    assert package.rewrite(proto, optimize=True) == onnx.load_from_string(written)
    assert package.rewrite(model.read_bytes(), optimize=True) == written
    assert package.rewrite_in_memory(proto, optimize=True)[1]["changed"]
    assert proto == onnx.load(model)


def test_a_model_in_memory_goes_to_a_file_or_a_report(package, model, here):
    assert package.rewrite(onnx.load(model), dry_run=True, optimize=True)["changed"]
    assert package.rewrite(onnx.load(model), "out.onnx", optimize=True)["changed"]
    onnx.checker.check_model(here / "out.onnx")


def test_a_run_in_memory_warns_and_raises(package, model):
    with pytest.warns(UserWarning, match="no effect"):
        package.rewrite(onnx.load(model), max_outputs=4, split_tree=False)
    with pytest.raises(package.RewriteError) as refusal:
        package.rewrite(b"no model")
    assert (refusal.value.status, refusal.value.model) == (3, None)
    with pytest.raises(TypeError, match="not dict"):
        package.rewrite({})


def test_a_result_that_fails_on_its_target_is_in_the_error(package):
    dynamic = onnx.parser.parse_model(
        '<ir_version: 8, opset_import: ["": 17]> g (float[N] x) => (float[N] y) {y = Abs(x)}'
    )
    with pytest.raises(package.RewriteError) as refusal:
        package.rewrite(dynamic, target="qnn", fail_on_fallback=True)
    assert (refusal.value.status, refusal.value.model.graph.node[0].op_type) == (1, "Abs")


def test_mappings_take_the_separator_of_their_option(package, model):
    name = onnx.load(model).graph.input[0].name
    result = package.rewrite(onnx.load(model), rename={name: "a:b"}, metadata={"source": "https://x=y"})
    assert result.graph.input[0].name == "a:b"
    assert {entry.key: entry.value for entry in result.metadata_props}["source"] == "https://x=y"


def test_an_input_value_keeps_its_shape(package):
    text = '<ir_version: 8, opset_import: ["": 17]> g (float[A,B] z) => (float[A,B] y) {y = Abs(z)}'
    model = onnx.parser.parse_model(text)
    assert package.rewrite(model, input_value={"z": np.ones((3, 2))}).graph.initializer[0].dims == [3, 2]
    with pytest.raises(ValueError, match="too long"):
        package.rewrite(model, input_value={"z": np.ones((300, 200))})
    with pytest.raises(TypeError, match="None"):
        package.rewrite(model, rename={"z": None})
