"""`build-source` from end to end, on a miniature tree, with both real build back ends."""

import json
import os
import signal
import subprocess
import sys
import time
import zipfile
from pathlib import Path

import pytest
from miniature_torch import (
    AFTER,
    BEFORE,
    diff,
    HEADER,
    KERNEL,
    make_series,
    make_tree,
    NEW_HEADER,
    STOCK,
    STOCK_HEADER,
    write,
)


REPO = Path(__file__).resolve().parents[2]
# The tool, less the gigabytes of free disk that it asks for a real tree.
TOOL = """
from inductor_patches.source_build.profiles import _NEEDS
_NEEDS.update({name: (memory, 0) for name, (memory, _) in _NEEDS.items()})
import inductor_patches.__main__
"""


class Project:
    def __init__(self, root, backend="setuptools", hook=""):
        self.root = root
        self.tree = make_tree(root / "py torch", backend, hook)
        self.dist = root / "dist"
        self.env = {
            **os.environ,
            "INDUCTOR_PATCHES_DATA": str(make_series(root / "data")),
            "CCACHE_DIR": str(root / "ccache"),
        }
        self.options = ["--system-packages", "--no-test"]

    def start(self, *args, **variables):
        command = [sys.executable, "-c", TOOL, "build-source", self.tree]
        command += ["-o", self.dist, "--work", self.root / "work", *self.options, *args]
        return subprocess.Popen(
            command,
            cwd=REPO,
            env={**self.env, **variables},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )

    def run(self, *args, status=0, **variables):
        process = self.start(*args, **variables)
        output = process.communicate()[0]
        assert process.returncode == status, output
        assert "Traceback" not in output or "the build failed" in output
        return output

    def tool(self, *args):
        command = [sys.executable, "-m", "inductor_patches", *args]
        return subprocess.check_output(command, cwd=REPO, env=self.env, text=True)

    def evaluate(self, expression):
        (python,) = self.root.glob("work/source/*/env/bin/python")
        script = f"import torch._dynamo; print({expression})"
        return subprocess.check_output([python, "-I", "-c", script], text=True).strip()

    def object_times(self):
        objects = (self.tree / "build" / "caffe2").rglob("*.cpp.o")
        return {path.name: path.stat().st_mtime_ns for path in objects}

    def assert_untouched(self):
        assert (self.tree / "torch/_dynamo/__init__.py").read_text() == STOCK
        assert not (self.tree / "build").exists()


@pytest.mark.parametrize("backend", ["setuptools", "scikit-build-core"])
def test_build_then_rebuild_after_a_python_change(tmp_path, backend):
    project = Project(tmp_path, backend)
    if backend == "scikit-build-core":
        project.options = ["--no-test"]  # Installs what pyproject.toml asks for.
    (project.tree / "torch" / "old.py").touch()
    args = ("--profile", "cpu-dev", "--local-version", "Acme-07")
    output = project.run(*args)
    assert "Profile cpu-dev is in effect" in output and "step 1 of " in output
    (wheel,) = project.dist.iterdir()
    assert wheel.name.startswith("torch-2.6.0+acme.7-")
    shown = project.evaluate("torch.__version__, torch._dynamo.FIXED, torch.features")
    assert shown == "2.6.0+acme.7 True []"
    (log,) = tmp_path.glob("work/source/*/build.log")
    assert "kernel.cpp" in log.read_text()

    compiled = project.object_times()
    assert len(compiled) == 2
    (project.tree / "torch" / "old.py").unlink()
    with (project.tree / "torch" / "__init__.py").open("a") as file:
        file.write("edited = 'yes'\n")
    assert "Configuring" not in project.run(*args, "--jobs", "1")
    assert project.object_times() == compiled
    assert project.evaluate("torch.edited") == "yes"
    assert "torch/old.py" not in zipfile.ZipFile(wheel).namelist()


def test_another_profile_leaves_nothing_of_the_first(tmp_path):
    project = Project(tmp_path)
    project.run()
    assert project.evaluate("*torch.features") == "optimised avx2 distributed"
    project.run("--profile", "cpu-dev")
    assert project.evaluate("torch.features") == "[]"
    cpu, dev = (
        zipfile.ZipFile(*project.dist.glob(f"torch-2.6.0+{label}.patched.h*.whl"))
        for label in ("cpu", "cpu.dev")
    )
    assert "torch/lib/libgloo.so" in set(cpu.namelist()) - set(dev.namelist())


@pytest.mark.parametrize("backend", ["setuptools", "scikit-build-core"])
def test_a_nested_cmake_does_not_end_the_configuring(tmp_path, backend):
    project = Project(tmp_path, backend)
    if backend == "scikit-build-core":
        project.options = []
    # People keep the build folder on another disk.
    (tmp_path / "disk").mkdir()
    (project.tree / "build").symlink_to(tmp_path / "disk")
    output = project.run("--configure-only")
    assert output.count("Profile cpu is in effect") == 1 and "step " not in output
    assert (tmp_path / "disk" / "helper-download" / "build.ninja").exists()
    assert not project.object_times()


@pytest.mark.parametrize("backend", ["setuptools", "scikit-build-core"])
def test_a_torch_with_wrapped_headers_is_recognised(tmp_path, backend):
    project = Project(tmp_path, backend)
    if backend == "scikit-build-core":
        project.options = ["--no-test"]
    make_series(tmp_path / "data", headers=True)
    project.run()
    wheel = zipfile.ZipFile(*project.dist.iterdir())
    source = (project.tree / NEW_HEADER).read_text()
    assert wheel.read(f"torch/include/{NEW_HEADER}").decode() == BEFORE + source + AFTER

    (env,) = tmp_path.glob("work/source/*/env")
    (patch,) = json.loads(project.tool("status", "--json", env))["patches"]
    assert patch["state"] == "applied"
    project.tool("revert", env)
    (include,) = env.glob("lib/*/site-packages/torch/include")
    assert (include / HEADER).read_text() == BEFORE + STOCK_HEADER + AFTER
    assert not (include / NEW_HEADER).exists()
    assert project.evaluate("torch._dynamo.FIXED") == "False"


def test_the_tests_of_the_series_decide_the_exit_status(tmp_path):
    project = Project(tmp_path)
    project.options = []
    write(project.tree, {".ci/docker/triton_version.txt": "not a version\n"})
    output = project.run()
    assert "Going on without Triton" in output and "1 passed" in output
    make_series(tmp_path / "data", expected=False)
    assert "The tests failed" in project.run(status=1)


def test_an_interrupted_build_stops_and_resumes(tmp_path):
    # A step after the first library, which waits until the test lets it go.
    hook = """
    file(WRITE "${CMAKE_BINARY_DIR}/wait.sh" "echo $$ > pid; [ -e go ] || exec sleep 600")
    add_custom_target(slow ALL sh wait.sh)
    cmake_language(DEFER CALL add_dependencies slow c10)
    """
    project = Project(tmp_path, hook=hook)
    pid = project.tree / "build" / "pid"
    process = project.start("--jobs", "1")
    try:
        while not (pid.exists() and pid.read_text()):
            assert process.poll() is None, process.stdout.read()
            time.sleep(0.1)
        assert "another build is running" in project.run(status=1)
    finally:
        process.send_signal(signal.SIGTERM)
        output = process.communicate()[0]
    assert process.returncode == 130, output
    status = Path("/proc", pid.read_text().strip(), "status")
    assert not status.exists() or "zombie" in status.read_text()
    assert not project.dist.exists()

    compiled = (project.tree / "build/caffe2/libc10.so").stat().st_mtime_ns
    (project.tree / "build" / "go").touch()
    assert "Configuring" not in project.run()
    assert (project.tree / "build/caffe2/libc10.so").stat().st_mtime_ns == compiled


def test_a_profile_that_did_not_take_effect_stops_the_build(tmp_path):
    project = Project(tmp_path, hook="set(USE_DISTRIBUTED ON)")
    for _ in range(2):  # The cache that failed the check is not resumed.
        output = project.run("--profile", "cpu-dev", status=1)
        assert "USE_DISTRIBUTED is ON, not OFF" in output
    assert not project.dist.exists()


def test_a_compiler_error_is_shown(tmp_path):
    project = Project(tmp_path)
    (project.tree / "caffe2" / "kernel.cpp").write_text("#error the real cause\n")
    output = project.run(status=1)
    assert "the real cause" in output and "build.log" in output
    assert "a mirror is down" not in output  # NNPACK's, which did no harm


def test_a_wheel_that_does_not_import_is_a_failure(tmp_path):
    project = Project(tmp_path)
    (project.tree / "caffe2" / "c10.cpp").write_text("")
    assert "undefined symbol: c10_name" in project.run(status=1)


def test_someone_elses_cache_goes_only_when_asked(tmp_path):
    project = Project(tmp_path)
    cache = project.tree / "build" / "CMakeCache.txt"
    cache.parent.mkdir()
    cache.write_text("MINE:BOOL=ON\n")
    assert "--reconfigure" in project.run(status=1)
    assert cache.read_text() == "MINE:BOOL=ON\n"
    assert "is in effect" in project.run("--reconfigure", "--configure-only")
    assert "MINE" not in cache.read_text() and not project.dist.exists()


def test_every_problem_is_reported_before_the_tree_is_touched(tmp_path):
    project = Project(tmp_path)
    (project.tree / "third_party" / "fmt" / "LICENSE").unlink()
    output = project.run(
        *("--profile", "cuda", "--cuda-arch", "9.0"),
        status=1,
        CXX="no-such-compiler",
        CUDA_HOME=str(tmp_path),
        USE_CUDA="0",
    )
    for problem in (
        "submodules are missing (third_party/fmt)",
        "no-such-compiler is not a working C++17 compiler",
        "nvcc was not found",
        "USE_CUDA=0 is set",
    ):
        assert problem in output
    project.assert_untouched()


@pytest.mark.parametrize(
    "args, message",
    [
        (["--local-version", "my build"], "not a local version label"),
        (["--jobs", "0"], "1 or more"),
        (["--cuda-arch", "9.0"], "goes with --profile cuda"),
        (["--profile", "cuda", "--cuda-arch", "sm_90"], "not a CUDA architecture"),
        (["--release", "1.0.0"], "not supported"),
    ],
)
def test_bad_arguments(tmp_path, args, message):
    project = Project(tmp_path)
    assert message in project.run(*args, status=1)
    project.assert_untouched()


def test_a_conflict_is_reported_before_anything_is_made(tmp_path):
    project = Project(tmp_path)
    (project.tree / "torch/_dynamo/__init__.py").write_text("FIXED = None\n")
    assert "conflicts with" in project.run(status=1)
    assert not (project.tree / "build").exists()


@pytest.mark.parametrize("backend", ["setuptools", "scikit-build-core"])
def test_an_own_patch_to_compiled_code(tmp_path, backend):
    project = Project(tmp_path, backend)
    if backend == "scikit-build-core":
        project.options = ["--no-test"]
    kernel = KERNEL.replace('return ""', 'return "ours"')
    ours = diff("caffe2/kernel.cpp", KERNEL, kernel) + diff(
        "torch/ours.py", "", "X = 1\n"
    )
    write(tmp_path, {"ours.diff": ours})
    options = ("--patches", tmp_path / "ours.diff")
    project.run("--profile", "cpu-dev", *options)
    assert project.evaluate("torch.features") == "['ours']"
    listed = project.evaluate(
        "__import__('torch._applied_patches')._applied_patches.PATCHES"
    )
    assert listed == "('fix', 'own/ours')"
    (home,) = tmp_path.glob("work/source/*/env")
    project.tool("status", "--check", *options, home)
    assert "nothing to do" in project.tool("apply", *options, home)
    with pytest.raises(subprocess.CalledProcessError):
        project.tool("revert", home)
    project.tool("revert", project.tree)
    assert (project.tree / "caffe2/kernel.cpp").read_text() == KERNEL
