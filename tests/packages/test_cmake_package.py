"""The tarball is what `cmake --install` gives. An outside project builds on it with the system's CMake and compiler."""

import json
import shutil
from pathlib import Path

import pytest

from tests.packages.outside import run_outside, run_self_contained
from tests.support.files import save
from tests.support.text_models import build_model

SYSTEM_PATH = "/usr/local/bin:/usr/bin:/bin"


@pytest.fixture(scope="module")
def consumer(unpacked, tmp_path_factory):
    if not all(shutil.which(name, path=SYSTEM_PATH) for name in ("cmake", "c++", "make")):
        pytest.fail(f"these tests need the system's cmake, c++ and make in {SYSTEM_PATH}", pytrace=False)
    project = shutil.copytree(Path(__file__).with_name("consumer"), tmp_path_factory.mktemp("cmake") / "consumer")
    build = project / "build"
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(project)
        run_outside("cmake", "-B", build, f"-DCMAKE_PREFIX_PATH={unpacked}", PATH=SYSTEM_PATH)
        run_outside("cmake", "--build", build, PATH=SYSTEM_PATH)
    return build / "consumer"


def assert_same_as_program(unpacked, consumer, model, scenario, flags, status=0):
    said = run_outside(consumer, model, "library.onnx", scenario)
    program = [unpacked / "bin/onnx-rewrite", model, "program.onnx", "--report", "-", *flags.split()]
    report = json.loads(run_outside(*program, status=status).stdout)
    passes = {entry["name"]: entry for entry in report["passes"]}
    expected = {
        "version": report["version"],
        "changed": int(report["changed"]),
        "meets_limits": int(status == 0),
        "verified": int("--verify" in flags),
        "before": report["before"]["nodes"],
        "after": report["after"]["nodes"],
        "applied": passes.get("fold-batchnorm", {"applied": 0})["applied"],
        "declined": len(passes["split-tree"]["declined"]),
        "warnings": len(report["warnings"] + (report["verification"] or {"warnings": []})["warnings"]),
    }
    assert said.stdout.split() == [f"{name}={value}" for name, value in expected.items()]
    assert said.stderr == ""
    assert Path("library.onnx").read_bytes() == Path("program.onnx").read_bytes()


def test_runs_on_the_package_alone(unpacked, consumer, model):
    said = run_self_contained(unpacked, consumer, model, "out.onnx", "optimize").stdout.split()
    assert {"verified=1", "applied=1"} <= set(said)


@pytest.mark.parametrize(
    ("scenario", "flags"),
    [
        ("default", ""),
        ("optimize", "-O --verify"),
        ("by-name", "-O --no-fold-batchnorm --split-to-slice"),
        ("limits", "--max-outputs 3 --max-inputs 2 --fold-limit 64 --dim N=2"),
        ("pinned", "--input-shape x:3,8,4,4"),
    ],
)
def test_does_what_the_flags_do(unpacked, consumer, model, scenario, flags):
    assert_same_as_program(unpacked, consumer, model, scenario, flags)


def test_assumed_range(unpacked, consumer, here):
    text = "g (int64[4] ids) => (float[4] y) {twice = Add (ids, ids)  y = Cast <to = 1> (twice)}"
    model = save(build_model(text), here / "ids.onnx")
    assert_same_as_program(unpacked, consumer, model, "range", "--assume-range ids:0,100")


def test_text_model_under_a_locale_with_a_decimal_comma(unpacked, consumer, here):
    letters = "".join(f"<U{code:04X}> \\x{code:02x}\n" for code in range(128))
    Path("ascii").write_text(f"<code_set_name> ASCII\nCHARMAP\n{letters}END CHARMAP\n")
    Path("source").write_text('LC_NUMERIC\ndecimal_point ","\nthousands_sep ""\ngrouping -1\nEND LC_NUMERIC\n')
    # Status 1 is for the categories that it leaves out.
    run_outside("localedef", "-c", "-f", "./ascii", "-i", "./source", "./comma", status=1, PATH=SYSTEM_PATH)
    text = '<ir_version: 10, opset_import: ["" : 17]> g (float x) => (float y) <float k = {1.5}> {y = Mul (x, k)}'
    Path("in.onnxtxt").write_text(text)
    run_outside(consumer, "in.onnxtxt", "library.onnx", "default", LOCPATH=here, LC_NUMERIC="comma")
    run_outside(unpacked / "bin/onnx-rewrite", "in.onnxtxt", "program.onnx")
    assert Path("library.onnx").read_bytes() == Path("program.onnx").read_bytes()


def test_unmet_limit_is_no_exception(unpacked, consumer, here):
    text = "g (float[N] x) => (float[?] o0) {$o*7 = Split (x)}"
    model = save(build_model(text, opset=11), here / "in.onnx")
    assert_same_as_program(unpacked, consumer, model, "default", "", status=1)


@pytest.mark.parametrize(
    ("source", "scenario", "message"),
    [
        ("in.onnx", "unknown-pass", "usage: there is no pass 'fold-everything'"),
        ("in.onnx", "bad-limit", "usage: --max-outputs: '1' is not a whole number of at least 2"),
        ("", "default", "usage: a path is empty"),
        ("missing.onnx", "default", "other: "),
    ],
)
def test_failure_is_an_error(consumer, model, source, scenario, message):
    assert run_outside(consumer, source, "out.onnx", scenario, status=1).stdout.startswith(message)
    assert not model.with_name("out.onnx").exists()
