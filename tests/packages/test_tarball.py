import shutil

import onnxruntime as ort

from tests.packages.outside import GLIBC, TOOLS, assert_optimizes, run_outside


def test_runs_on_its_own(unpacked, model):
    assert_optimizes(unpacked, model, unpacked / "bin/onnx-rewrite")


def test_runs_through_a_link(unpacked, model, here):
    (here / "onnx-rewrite").symlink_to(unpacked / "bin/onnx-rewrite")
    assert_optimizes(unpacked, model, "onnx-rewrite", PATH=here)


def test_runs_on_glibc_2_28(unpacked, model, here):
    sysroot = TOOLS / "build/x86_64-conda-linux-gnu/sysroot/lib64"
    assert (sysroot / "libc.so.6").resolve().name == "libc-2.28.so"
    for library in sysroot.iterdir():
        if GLIBC.fullmatch(library.name):
            shutil.copy(library, here)
    loader = [here / "ld-linux-x86-64.so.2", "--inhibit-cache", "--library-path", here]
    assert_optimizes(unpacked, model, *loader, unpacked / "bin/onnx-rewrite")


def test_library_path_does_not_displace_its_libraries(unpacked, model, here):
    for name in ("libonnxruntime.so.1", "libgcc_s.so.1", "libstdc++.so.6"):
        shutil.copy(unpacked / "libexec/onnx-rewrite" / name, here)
    assert_optimizes(unpacked, model, unpacked / "bin/onnx-rewrite", LD_LIBRARY_PATH=here)


def test_missing_runtime_is_named(unpacked, model, here):
    copy = shutil.copytree(unpacked, here / "copy", ignore=shutil.ignore_patterns("libonnxruntime*", "*.a"))
    run_outside(copy / "bin/onnx-rewrite", model, "--dry-run")
    failure = run_outside(copy / "bin/onnx-rewrite", model, "--dry-run", "--verify", status=5).stderr
    assert "libonnxruntime.so.1" in failure
    assert "--ort-library" in failure


def test_names_no_folder_of_the_build(unpacked):
    for file in (unpacked / "bin/onnx-rewrite", *(unpacked / "lib/cmake/onnx_rewrite").iterdir()):
        text = file.read_bytes().replace(b"/lib/gcc/", b"")
        for folder in ("build/lib", "onnx/lib"):
            assert f"{TOOLS}/{folder}".encode() not in text, file


def test_carries_the_runtime_that_it_names(unpacked, model):
    report = run_outside(unpacked / "bin/onnx-rewrite", model, "--dry-run", "--verify", "--report", "-").stdout
    assert ort.__version__ in report
    assert (
        f"onnxruntime-{ort.__version__}-pypi" in (unpacked / "share/doc/onnx-rewrite/licenses/sources.txt").read_text()
    )


def test_carries_a_licence_for_each_source(unpacked):
    documents = unpacked / "share/doc/onnx-rewrite"
    assert "Apache License" in (documents / "LICENSE").read_text()
    packages = {build.rsplit("-", 2)[0] for build in (documents / "licenses/sources.txt").read_text().split()}
    assert packages >= {"onnxruntime", "onnx", "libstdcxx", "cli11"}
    assert packages == {file.parent.name for file in documents.glob("licenses/*/*")}
