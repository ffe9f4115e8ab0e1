"""Finds what would stop a build, before the tree is changed or anything compiles."""

from __future__ import annotations

import os
import re
import shlex
import shutil
import subprocess
import sysconfig
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path

from inductor_patches.errors import Error
from inductor_patches.source_build import cmake_cache, cuda, environments
from inductor_patches.source_build.configuration import has_foreign_cache
from inductor_patches.source_build.profiles import GIB
from inductor_patches.source_build.settings import Settings


_PROGRAMS = {
    "c": "int main(void) { return 0; }\n",
    "cpp": "#include <optional>\nint main() { return *std::optional<int>(0); }\n",
    "cu": "#include <cuda_runtime.h>\n__global__ void kernel() {}\n",
}


def _failure(command: list[str], suffix: str, env: Mapping[str, str]) -> str | None:
    """Compiles a small program, and returns the error if that fails."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, f"probe.{suffix}").write_text(_PROGRAMS[suffix])
        try:
            result = subprocess.run(
                [*command, f"probe.{suffix}", "-o", "probe.out"],
                cwd=folder,
                env=env,
                capture_output=True,
                text=True,
                errors="replace",
            )
        except OSError as error:
            return str(error.strerror)
    if result.returncode == 0:
        return None
    lines = result.stderr.strip().splitlines() or [f"exit status {result.returncode}"]
    return next((line for line in lines if "error" in line), lines[-1]).strip()


def _compilers(settings: Settings) -> Iterator[str]:
    for language, variable, default, suffix, flags in (
        ("C", "CC", "cc", "c", []),
        ("C++17", "CXX", "c++", "cpp", ["-std=c++17"]),
    ):
        compiler = settings.env.get(variable) or default
        failure = _failure([*shlex.split(compiler), *flags], suffix, settings.env)
        if failure:
            yield (
                f"{compiler} is not a working {language} compiler ({failure}); "
                f"install one, or set {variable}"
            )
    if not Path(sysconfig.get_path("include"), "Python.h").is_file():
        yield "Python.h is missing; install this Python's development headers"


def _system_tools(env: Mapping[str, str]) -> Iterator[str]:
    if not shutil.which("ninja", path=env.get("PATH")):
        yield "ninja is not installed"
    cmake = shutil.which("cmake", path=env.get("PATH"))
    if not cmake:
        yield "cmake is not installed"
        return
    text = subprocess.run([cmake, "--version"], capture_output=True, text=True).stdout
    if [int(n) for n in re.findall(r"\d+", text)[:2]] < [3, 19]:
        yield f"{cmake} is older than 3.19, which the overrides need"


def _source(settings: Settings) -> Iterator[str]:
    tree = settings.tree
    if not os.access(tree.root, os.W_OK):
        yield f"{tree.root} is read-only, and PyTorch builds inside its tree"
    if cmake_cache.same_value(settings.env.get("USE_SYSTEM_LIBS", ""), "OFF"):
        missing = tree.missing_submodules()
        if missing:
            more = f" and {len(missing) - 4} more" if len(missing) > 4 else ""
            yield (
                f"submodules are missing ({', '.join(missing[:4])}{more}); run "
                "`git submodule update --init --recursive`, or set USE_SYSTEM_LIBS=ON"
            )
    if tree.ignores_build_version():
        yield (
            "tools/generate_torch_version.py ignores PYTORCH_BUILD_VERSION, so the "
            "wheel would get the wrong version; in Debian's source, run "
            "`patch -R -p1 < debian/patches/2000-version.patch`"
        )


def _environment(settings: Settings) -> Iterator[str]:
    for name, wanted in settings.profile.overrides.items():
        given = settings.env.get(name)
        if given and not cmake_cache.same_value(given, wanted):
            yield (
                f"{name}={given} is set, and profile {settings.profile.name} needs "
                f"{wanted}; unset it, or choose another profile"
            )
    if settings.env.get("CMAKE_TOOLCHAIN_FILE"):
        yield "CMAKE_TOOLCHAIN_FILE is set, and the overrides need it; unset it"


def _cuda(settings: Settings) -> Iterator[str]:
    if not settings.cuda_architectures:
        yield "no GPU was found; name those to build for, as in --cuda-arch '8.0;9.0'"
    nvcc = settings.nvcc
    if nvcc is None:
        yield "nvcc was not found; install the CUDA toolkit, or set CUDA_HOME"
        return
    release = [int(n) for n in re.findall(r"\d+", settings.version)[:2]]
    if release < [2, 9] and (cuda.major_version(nvcc) or 0) >= 13:
        yield f"{nvcc} is CUDA 13 or later, which needs torch 2.9; set CUDA_HOME"
    for architecture in cuda.unsupported(nvcc, list(settings.cuda_architectures)):
        yield f"{nvcc} cannot compile for architecture {architecture}"
    host = settings.env.get("CUDAHOSTCXX")
    command = [str(nvcc), "-c", *(["-ccbin", host] if host else [])]
    failure = _failure(command, "cu", settings.env)
    if failure:
        yield (
            f"{nvcc} cannot compile a kernel ({failure}); "
            "CUDAHOSTCXX chooses its host compiler"
        )


def _disk(settings: Settings) -> Iterator[str]:
    free = shutil.disk_usage(settings.tree.root).free
    needed = settings.profile.disk
    if free < needed:
        # A resumed build has some of its files. Packing the wheel still needs room.
        files = settings.tree.build_dir.rglob("*")
        needed = max(needed - sum(f.lstat().st_size for f in files), needed // 4)
    if free < needed:
        yield (
            f"{settings.tree.root} has {free / GIB:.1f} GiB free, and the build "
            f"needs about {needed / GIB:.1f}"
        )


def check(
    settings: Settings, *, system_packages: bool, reconfigure: bool, testing: bool
) -> None:
    """Raises one error that lists every problem."""
    problems = [*_source(settings), *_environment(settings), *_compilers(settings)]
    if system_packages:
        problems += _system_tools(settings.env)
        problems += environments.check_system_packages(settings.tree, testing=testing)
    if settings.profile.uses_cuda:
        problems += _cuda(settings)
    problems += _disk(settings)
    if has_foreign_cache(settings.tree) and not reconfigure:
        problems.append(
            f"{settings.tree.build_dir} was configured by something else, and CMake "
            "would ignore the overrides; --reconfigure discards its CMake cache"
        )
    if problems:
        raise Error("\n  - ".join([f"cannot build {settings.tree.root}:", *problems]))
