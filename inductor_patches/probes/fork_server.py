"""Imports once, and then runs pytest in a fork for each line of JSON that it reads.

It first prints the files that it has imported, and then each run's exit status. Its argument
says how far to import: `pytest`, `torch`, `dynamo` or `inductor`. It refuses the last two
if there is a GPU, as Dynamo could start CUDA, which does not survive a fork.
"""

from __future__ import annotations

import contextlib
import gc
import importlib
import json
import os
import sys
import tempfile
from typing import Any, NoReturn


# Compiling anything imports these. A torch that lacks one does not need it.
_ALSO_USED = ("jinja2", "networkx", "sympy.physics.units", "triton.runtime.cache")


def run(request: dict[str, Any]) -> NoReturn:
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(os.open(request["log"], os.O_WRONLY | os.O_APPEND | os.O_CREAT), 1)
    os.dup2(1, 2)
    os.chdir(request["cwd"])
    os.environ.update(request["env"])
    sys.path[0], tempfile.tempdir = request["cwd"], None
    importlib.invalidate_caches()
    gc.enable()
    status = sys.modules["pytest"].main(request["arguments"])
    sys.stdout.flush()
    os._exit(status)


def serve() -> None:
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    gc.disable()
    importlib.import_module("pytest")
    if sys.argv[1] != "pytest":
        importlib.import_module("torch")
    if sys.argv[1] in ("dynamo", "inductor"):
        if sys.modules["torch"].cuda.device_count():
            return
        importlib.import_module("torch._dynamo.test_case")
        importlib.import_module("torch._dynamo.repro.after_dynamo")
        sys.modules["torch._dynamo.trace_rules"].get_torch_obj_rule_map()
    if sys.argv[1] == "inductor":
        importlib.import_module("torch._inductor.compile_fx")
    for name in _ALSO_USED:
        with contextlib.suppress(ImportError):
            importlib.import_module(name)
    with contextlib.suppress(KeyError, AttributeError):
        sys.modules["triton.runtime.cache"].triton_key()  # hashes Triton's libraries
    gc.freeze()
    files = [vars(module).get("__file__") for module in list(sys.modules.values())]
    print(json.dumps(list(filter(None, files))), file=answers, flush=True)
    for line in sys.stdin:
        if (child := os.fork()) == 0:
            answers.close()
            run(json.loads(line))
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        print(status, file=answers, flush=True)
    os._exit(0)


if __name__ == "__main__":
    serve()
