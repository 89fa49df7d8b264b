"""The manual's commands and example files work as they are written, and its links lead somewhere."""

import os
import re
import shutil
import subprocess

import onnx
import pytest

from tests.support.manual import PAGES, blocks
from tests.support.text_models import build_model
from tests.support.tool import ROOT

# One model stands in for every file that the manual names, so it has every input that the manual names.
STAND_IN_NAMES = ("in.onnx", "model.onnx", "a.onnx", "b.onnx", "all-minilm-l6-v2.onnx")
STAND_IN = """g (float[batch,3,224,224] image, int64[batch,sequence] input_ids, int64[batch,sequence] attention_mask,
                 int64[batch,sequence] token_type_ids) => (float[batch,3,224,224] y, float[batch,sequence] z) {
    y = Relu (image)  m = Mul (input_ids, attention_mask)  t = Add (m, token_type_ids)  z = Cast <to = 1> (t) }"""


def tool_commands():
    for page in PAGES:
        for block in blocks(page, "sh"):
            for line in block.replace("\\\n", "").replace("./dev run ", "onnx-rewrite ").splitlines():
                if line.startswith("onnx-rewrite "):
                    yield pytest.param(line, id=f"{page.stem}: {' '.join(line.split('#')[0].split())}")


@pytest.fixture
def shell(tool, tmp_path):
    for name in STAND_IN_NAMES:
        onnx.save(build_model(STAND_IN), tmp_path / name)
    shutil.copytree(ROOT / "models", tmp_path / "models")
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/onnx-rewrite").symlink_to(tool.path)
    environment = os.environ | {"PATH": f"{tmp_path / 'bin'}:{os.environ['PATH']}"}

    def run(line, folder=tmp_path):
        command = ["bash", "-o", "pipefail", "-c", line]
        return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, check=False)

    return run


@pytest.mark.parametrize("line", list(tool_commands()))
def test_command_succeeds(shell, line):
    done = shell(line)
    # A gate may say no to the stand-in.
    assert done.returncode in ((0, 1) if "--fail-on-fallback" in line else (0,)), done.stderr


def test_readme_shows_the_real_output(shell):
    readme = ROOT / "README.md"
    command = blocks(readme, "sh")[0].splitlines()[0].replace("./dev run", "onnx-rewrite")
    assert shell(command).stdout == blocks(readme, "text")[0]


def test_example_profile_loads(shell, tmp_path):
    (tmp_path / "mine.toml").write_text(blocks(ROOT / "docs/targets.md", "toml")[0])
    done = shell("onnx-rewrite in.onnx out.onnx --target mine.toml")
    assert done.returncode == 0, done.stderr


def test_example_config_loads(shell, tmp_path):
    (tmp_path / "export.toml").write_text(blocks(ROOT / "docs/install.md", "toml")[0])
    done = shell("onnx-rewrite in.onnx out.onnx --config export.toml")
    assert "verified" in done.stdout, done.stderr


def test_workflow_command_succeeds(shell, tmp_path):
    done = shell(re.search(r"run: (onnx-rewrite .*)", blocks(ROOT / "docs/install.md", "yaml")[0])[1])
    assert done.returncode == 0, done.stderr
    assert (tmp_path / "report.md").is_file()


def test_recovery_command_brings_the_old_files_back(shell, tmp_path):
    backup = tmp_path / "out.onnx.onnx-rewrite-backup"
    backup.mkdir()
    shutil.copy(tmp_path / "in.onnx", backup / "out.onnx")
    shell(next(block for block in blocks(ROOT / "docs/cli.md", "sh") if "backup" in block))
    assert not backup.exists()
    assert shell("onnx-rewrite check out.onnx").returncode == 0


def test_dev_has_every_command_that_the_manual_names(shell):
    named = {name for page in PAGES for name in re.findall(r"\./dev ([a-z-]+)", page.read_text())}
    assert named == set(re.findall(r"^  ([a-z-]+)", shell("./dev help", ROOT).stdout, re.MULTILINE))


def test_every_dev_command_of_the_manual_is_run_somewhere():
    def commands(*files):
        pattern = r"\./dev (python -m bench\.\w+|test-browser --survey|[a-z-]+)"
        return {command for file in files for command in re.findall(pattern, file.read_text())}

    assert commands(*PAGES) - commands(ROOT / ".ci/run", ROOT / "tests/slow/test_commands.py") == {"test-slow"}


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\(([^):#]*)#?([^):]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_every_form_is_listed():
    listed = re.findall(r"^\| `(.+?)` \|", (ROOT / "docs/forms.md").read_text(), re.MULTILINE)
    table = (ROOT / "src/target/forms.cpp").read_text().partition("kForms =")[2]
    assert listed == re.findall(r'\{"([a-z0-9-]+)",\s+"', table)
