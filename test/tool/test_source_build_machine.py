"""What a source build makes of the machine: jobs, GPUs, the toolkit, submodules, disk."""

import dataclasses
import os

import pytest
from miniature_torch import make_tree, write

from inductor_patches.errors import Error
from inductor_patches.source_build import cuda, jobs, preflight, profiles
from inductor_patches.source_build.profiles import GIB
from inductor_patches.source_build.settings import Settings
from inductor_patches.source_build.tree import open_tree


V2 = {"proc/self/cgroup": "0::/pod/task\n"}
V1 = {"proc/self/cgroup": "4:memory:/task\n2:cpu,cpuacct:/task\n"}


@pytest.mark.parametrize(
    "files, expected",
    [
        ({}, 64),
        ({"proc/meminfo": f"MemTotal: 1 kB\nMemAvailable: {9 * 2**20} kB\n"}, 4),
        ({**V2, "sys/fs/cgroup/pod/task/cpu.max": "250000 100000"}, 3),
        ({**V2, "sys/fs/cgroup/pod/task/cpu.max": "max 100000"}, 64),
        ({**V2, "sys/fs/cgroup/pod/memory.max": str(10 * GIB)}, 5),
        ({**V2, "sys/fs/cgroup/memory.max": str(GIB)}, 1),
        ({**V1, "sys/fs/cgroup/memory/task/memory.limit_in_bytes": str(12 * GIB)}, 6),
        (
            {
                **V1,
                "sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us": "700000",
                "sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us": "100000",
            },
            7,
        ),
    ],
)
def test_jobs_follow_cores_and_memory(tmp_path, monkeypatch, files, expected):
    monkeypatch.setattr(os, "sched_getaffinity", lambda pid: range(64))
    sizes = {"SC_PHYS_PAGES": 512, "SC_PAGE_SIZE": GIB}
    monkeypatch.setattr(os, "sysconf", sizes.get)
    write(tmp_path, files)
    assert jobs.choose(2 * GIB, tmp_path) == expected


def program(path, script):
    write(path.parent, {path.name: f"#!/bin/sh\n{script}\n"})
    path.chmod(0o755)
    return path


def test_architectures_are_those_named_or_present(tmp_path):
    env = {"PATH": str(tmp_path)}
    assert cuda.architectures(None, env) == []
    program(tmp_path / "nvidia-smi", r"printf '10.0\n8.6\n8.6\n'")
    assert cuda.architectures(None, env) == ["8.6", "10.0"]
    env["TORCH_CUDA_ARCH_LIST"] = "7.5 8.0"
    assert cuda.architectures(None, env) == ["7.5", "8.0"]
    assert cuda.architectures("9.0a,9.0+PTX", env) == ["9.0a", "9.0+PTX"]


@pytest.fixture
def settings(tmp_path):
    tree = open_tree(make_tree(tmp_path / "tree"))
    profile = dataclasses.replace(profiles.load("cpu"), disk=0)
    return Settings(tree, profile, "2.6.0+test", 1, dict(os.environ))


def problems(settings, **changes):
    try:
        preflight.check(
            dataclasses.replace(settings, **changes),
            system_packages=False,
            reconfigure=False,
            testing=False,
        )
    except Error as error:
        return str(error)
    return ""


def test_a_toolkit_that_cannot_do_the_job(tmp_path, settings):
    nvcc = program(
        tmp_path / "cuda" / "bin" / "nvcc",
        """case $1 in
        --version) echo 'Cuda compilation tools, release 13.0, V13.0.88';;
        --list-gpu-arch) echo compute_90; echo compute_100;;
        *) echo 'error: unsupported GNU version' >&2; exit 1;;
        esac""",
    )
    assert cuda.find_nvcc({"CUDA_HOME": str(tmp_path / "cuda")}) == nvcc
    profile = dataclasses.replace(profiles.load("cuda"), disk=0)
    wanted = ("7.0", "9.0a", "10.0+PTX")
    text = problems(settings, profile=profile, nvcc=nvcc, cuda_architectures=wanted)
    assert "CUDA 13 or later" in text and "unsupported GNU version" in text
    assert "architecture 7.0" in text and text.count("for architecture") == 1
    assert "no GPU was found" in problems(settings, profile=profile, nvcc=nvcc)


def test_nested_submodules_and_system_libraries(settings):
    assert problems(settings) == ""
    fmt = settings.tree.root / "third_party" / "fmt"
    write(fmt, {".gitmodules": "\tpath = inner\n\tpath = forgotten\n"})
    (fmt / "inner").mkdir()
    assert "missing (third_party/fmt/inner)" in problems(settings)
    assert problems(settings, env={**os.environ, "USE_SYSTEM_LIBS": "1"}) == ""


def test_disk_space(settings):
    profile = dataclasses.replace(settings.profile, disk=2**60)
    assert "GiB free" in problems(settings, profile=profile)


def test_a_tree_that_fixes_its_own_version(settings):
    write(settings.tree.root, {"tools/generate_torch_version.py": "version = '1'\n"})
    assert "ignores PYTORCH_BUILD_VERSION" in problems(settings)


def test_a_folder_that_is_no_source_tree(tmp_path):
    with pytest.raises(Error, match="not a full PyTorch source tree"):
        open_tree(tmp_path)
