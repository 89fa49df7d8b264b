"""The dev script, in a copy of the checkout whose package manager, CMake and tool are stand-ins."""

import fcntl
import hashlib
import shutil
import subprocess

import pytest

from tests.support.tool import ROOT

SYSTEM_PROGRAMS = [
    *["bash", "cat", "chmod", "cp", "curl", "dirname", "flock", "install", "ln", "mkdir", "mv", "nproc", "realpath"],
    *["cmp", "gzip", "rm", "sed", "sha256sum", "tar", "uname"],
]
STAND_INS = {
    "manager": """#!/usr/bin/env bash
echo "${0##*/}" >> "$HOME/installs"
echo "noise from the package manager"
[[ ! -e $HOME/offline ]] || exit 1
while [[ $1 != --prefix ]]; do shift; done
echo "${@:3}" > "$HOME/packages"
mkdir -p "$2/bin" && cp "$HOME"/{cmake,ctest,python} "$2/bin/"
""",
    "cmake": """#!/usr/bin/env bash
echo "noise from cmake"
cat > /dev/null
if [[ ${*: -1} == install ]]; then
  [[ ! -e $HOME/broken ]] && mkdir "${2%/*/*}/lib" && echo onnx >> "$HOME/libraries"
elif [[ $1 == --build ]]; then
  echo "${*: -1}" >> "$HOME/targets"
  mkdir -p "$2" && cp "$HOME/tool" "$2/onnx-rewrite"
fi
""",
    "ctest": "#!/usr/bin/env bash\n",
    "python": """#!/usr/bin/env bash
case $* in
  *"pip download"*)
    [[ ! -e $HOME/no-index ]] || exit 1
    mkdir -p "${*: -1}" && tar --create --gzip --file "${*: -1}/onnx-1.tar.gz" --files-from /dev/null ;;
  *zipfile*) mkdir -p "${*: -1}/onnxruntime/capi" && : > "${*: -1}/onnxruntime/capi/libonnxruntime.so.1.0" ;;
  *--target*) while [[ $1 != --target ]]; do shift; done; mkdir "$2" ;;
  *--oldest-runtime*) echo "oldest ${PYTHONPATH%%:*}"; exit "${OLDEST_STATUS:-0}" ;;
  *pytest*) echo pinned; exit "${PINNED_STATUS:-0}" ;;
esac
""",
    "tool": """#!/usr/bin/env bash
printf '%s\\n' "$PWD" "$@"
cat
exit "${TOOL_STATUS:-0}"
""",
}


class Checkout:
    def __init__(self, home, server):
        self.home, self.root, self.bin = home, home / "a checkout", home / "bin"
        shutil.copytree(ROOT / "tools", self.root / "tools")
        for name in ("dev", "environment.yml"):
            shutil.copy(ROOT / name, self.root)
        self.bin.mkdir()
        for name in SYSTEM_PROGRAMS:
            (self.bin / name).symlink_to(shutil.which(name))
        for name, script in STAND_INS.items():
            (home / name).write_text(script)
            (home / name).chmod(0o755)
        (server.folder / "micromamba").write_text(STAND_INS["manager"])
        self.environment = {
            "HOME": str(home),
            "PATH": str(self.bin),
            "MICROMAMBA_URL": f"{server.url}/micromamba",
            "MICROMAMBA_SHA256": hashlib.sha256(STAND_INS["manager"].encode()).hexdigest(),
        }

    def dev(self, *args, stdin="", status=0, **variables):
        options = {"cwd": self.home, "env": self.environment | variables, "capture_output": True, "text": True}
        done = subprocess.run([self.root / "dev", *args], input=stdin, check=False, timeout=60, **options)
        assert done.returncode == status, done.stderr
        return done

    def put_on_path(self, *names):
        for name in names:
            shutil.copy(self.home / "manager", self.bin / name)

    def log(self, name):
        return (self.home / name).read_text().split() if (self.home / name).exists() else []

    def downloads(self):
        return list((self.root / ".tools").glob("micromamba*"))


@pytest.fixture
def checkout(tmp_path, server):
    return Checkout(tmp_path.resolve(), server)


def test_micromamba_is_downloaded_once(checkout, server):
    checkout.dev("build")
    shutil.rmtree(checkout.root / ".tools" / "build")
    checkout.dev("build")
    assert server.requests == ["/micromamba"]
    assert checkout.log("installs") == [path.name for path in checkout.downloads()] * 2


def test_download_with_a_wrong_checksum_is_neither_run_nor_kept(checkout, server):
    (server.folder / "micromamba").write_text(STAND_INS["manager"] + "# altered\n")
    assert "wrong checksum" in checkout.dev("build", status=5).stderr
    assert checkout.log("installs") == []
    assert checkout.downloads() == []


def test_failed_download_names_the_way_out(checkout, server):
    (server.folder / "micromamba").unlink()
    message = checkout.dev("build", status=5).stderr
    assert f"cannot download {server.url}/micromamba" in message
    assert "on PATH" in message
    assert checkout.downloads() == []


@pytest.mark.parametrize("managers", [("micromamba", "mamba", "conda"), ("mamba", "conda"), ("conda",)], ids=str)
def test_first_manager_on_path_is_used(checkout, server, managers):
    checkout.put_on_path(*managers)
    checkout.dev("build")
    assert checkout.log("installs") == [managers[0]]
    assert server.requests == []


def test_packages_are_the_dependencies_of_the_file(checkout):
    (checkout.root / "environment.yml").write_text(
        "channels:\n  - conda-forge\ndependencies:\n  # a remark\n  - runtime=1.2=*cpu\n  - time # another\n"
    )
    checkout.dev("build")
    assert checkout.log("packages") == ["runtime=1.2=*cpu", "time"]


def test_environment_is_made_again_only_when_its_file_changes(checkout):
    checkout.dev("build")
    checkout.dev("build")
    assert len(checkout.log("installs")) == 1
    with (checkout.root / "environment.yml").open("a") as file:
        file.write("  - zlib\n")
    checkout.dev("build")
    assert len(checkout.log("installs")) == 2


def test_environment_is_made_again_when_the_checkout_moves(checkout):
    checkout.dev("build")
    checkout.root = checkout.root.rename(checkout.home / "moved")
    checkout.dev("build")
    assert len(checkout.log("installs")) == 2


def test_failed_install_is_tried_again(checkout):
    (checkout.home / "offline").touch()
    assert "cannot install" in checkout.dev("build", status=5).stderr
    (checkout.home / "offline").unlink()
    checkout.dev("build")
    assert len(checkout.log("installs")) == 2


@pytest.mark.parametrize("file", ["environment.yml", "tools/onnx-requirements.txt"])
def test_onnx_is_built_again_only_when_what_it_is_made_from_changes(checkout, file):
    checkout.dev("build")
    checkout.dev("build")
    assert len(checkout.log("libraries")) == 1
    with (checkout.root / file).open("a") as pins:
        pins.write("# changed\n")
    checkout.dev("build")
    assert len(checkout.log("libraries")) == 2


@pytest.mark.parametrize(("fault", "message"), [("no-index", "cannot download"), ("broken", "build.log")])
def test_failed_build_of_onnx_is_tried_again(checkout, fault, message):
    (checkout.home / fault).touch()
    assert message in checkout.dev("build", status=5).stderr
    (checkout.home / fault).unlink()
    checkout.dev("build")
    assert checkout.log("libraries") == ["onnx"]


@pytest.mark.parametrize(
    ("args", "pinned", "oldest", "status"),
    [("", 0, 0, 0), ("", 1, 0, 1), ("", 0, 1, 1), ("", 0, 5, 5), ("-kx", 0, 5, 0), ("-kx", 5, 0, 0), ("-kx", 5, 5, 5)],
)
def test_tests_run_on_both_runtimes(checkout, args, pinned, oldest, status):
    done = checkout.dev("test", *args.split(), status=status, PINNED_STATUS=str(pinned), OLDEST_STATUS=str(oldest))
    assert done.stdout.splitlines() == ["pinned", f"oldest {checkout.root}/.tools/oldest-runtime"]


def test_run_leaves_folder_arguments_pipes_and_status_to_the_tool(checkout):
    done = checkout.dev("run", "my model.onnx", "-", stdin="piped\n", status=3, TOOL_STATUS="3")
    assert done.stdout.splitlines() == [str(checkout.home), "my model.onnx", "-", "piped"]
    assert "noise" in done.stderr


def test_run_installs_and_builds_only_what_the_tool_needs(checkout):
    checkout.dev("run")
    assert len(checkout.log("installs")) == 1
    assert checkout.log("targets") == ["onnx-rewrite"]


def test_a_build_does_not_wait_for_another_worktree(checkout):
    checkout.dev("build", "first")
    with (checkout.root / ".tools" / "lock").open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        checkout.dev("build", "second")
    assert checkout.log("targets")[-1] == "second"


def test_unknown_command_is_a_usage_error(checkout):
    assert "./dev help" in checkout.dev("biuld", status=2).stderr
